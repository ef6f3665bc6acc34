# A nightly performance job for an Android app. Copy it to .github/workflows/.
# The runner needs capture and adb on its PATH, the phones plugged in, and a lasting folder for HISTORY.
name: Nightly performance

on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

concurrency: phones

permissions:
  contents: read

env:
  APP: com.example
  RUNS: 10
  HISTORY: /var/lib/capture/history

jobs:
  startup:
    runs-on: [self-hosted, android]
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      # Both builds need one signing key and one versionCode, or a phone refuses to go back and forth.
      - name: Build the last release and this commit
        run: |
          build() { git checkout -q "$1" && ./gradlew :app:assembleBenchmark && cp app/build/outputs/apk/benchmark/*.apk "$2"; }
          build "$(git describe --tags --abbrev=0)" base.apk
          build "$GITHUB_SHA" new.apk

      # Exit 5 means that some runs are missing. The gate decides whether enough are left.
      - name: Record
        run: |
          record() {
            capture --all --preset startup --app "$APP" --launch cold --runs "$RUNS" \
              --apk base=base.apk --apk new=new.apk --compile speed-profile --cool-to none --wait 30m \
              --label "commit=$GITHUB_SHA" --junit record.xml -o night/ --resume
          }
          record || record || [ $? = 5 ]

      - name: Gate
        run: |
          capture compare night/base night/new --fail-over startup.duration_ms=5% \
            --junit gate.xml --format markdown >>"$GITHUB_STEP_SUMMARY"

      - name: Add to the history
        if: ${{ !cancelled() }}
        run: |
          mkdir -p "$HISTORY/$GITHUB_RUN_NUMBER"
          cp night/new/manifest.json "$HISTORY/$GITHUB_RUN_NUMBER/"
          capture trend "$HISTORY" --by commit --html trend.html

      - name: Collect what a cancelled job left on the phones
        if: always()
        run: |
          capture stop --all --leftovers -o leftovers/

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: performance
          path: |
            night/
            leftovers/
            *.xml
            trend.html
