# Puts capture on each lab host, records on all its devices, and gathers the results in one folder:
#
#   ansible-playbook -i inventory.ini capture.yml -e capture_binary=$PWD/capture -e results_dir=$PWD/results
#
# To record something else: -e '{"capture_options": {"app": "com.example", "time": "30s"}}'
- name: Record on every device of every lab host
  hosts: lab
  gather_facts: false
  vars:
    # Each becomes a flag, through its CAPTURE_* variable.
    capture_options:
      app: com.example
      preset: startup
      launch: cold
      runs: 10
    home: "{{ capture_home | default('~/.capture') }}"

  tasks:
    - name: Make a folder for capture
      ansible.builtin.file:
        path: "{{ home }}"
        state: directory
        mode: "0700"

    - name: Copy the binary
      ansible.builtin.copy:
        src: "{{ capture_binary }}"
        dest: "{{ home }}/capture"
        mode: "0755"
      register: installed

    - name: Make a folder for these results
      ansible.builtin.tempfile:
        path: "{{ home }}"
        prefix: results-
        state: directory
      register: folder

    - name: Record
      ansible.builtin.command:
        argv: ["{{ installed.dest }}", --all, --output, "{{ folder.path }}", --junit, "{{ folder.path }}/junit.xml"]
      environment: "{{ dict(options | map('upper') | map('replace', '-', '_') | map('regex_replace', '^', 'CAPTURE_') | zip(options.values())) }}"
      vars:
        options: "{{ {'server': adb_server | default('')} | combine(capture_options) }}"
      register: recording
      changed_when: true
      # What was saved is gathered first, whatever went wrong.
      failed_when: false

    - name: List the results
      ansible.builtin.find:
        paths: "{{ folder.path }}"
      register: found

    - name: Gather them
      ansible.builtin.fetch:
        src: "{{ item }}"
        dest: "{{ results_dir }}/{{ inventory_hostname }}/{{ folder.path | basename }}/"
        flat: true
      loop: "{{ found.files | map(attribute='path') }}"

    - name: Delete the host's copy, now that each file's checksum has matched
      ansible.builtin.file:
        path: "{{ folder.path }}"
        state: absent

    - name: Fail if capture did
      ansible.builtin.fail:
        msg: "capture exited with {{ recording.rc }}: {{ recording.stderr_lines | select('match', 'capture: |Collect it') | list }}"
      when: recording.rc != 0
