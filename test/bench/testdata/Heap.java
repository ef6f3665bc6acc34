import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;

/** Fills the heap with about args[0] objects in maps, lists and a graph, and dumps it to args[1]. */
public class Heap {
    static class Order {
        String name;
        Order related;
        int[] amounts = new int[4];
    }

    static final Map<Integer, Order> orders = new HashMap<>();
    static final LinkedList<Order> recent = new LinkedList<>();

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        for (int i = 0, count = Integer.parseInt(args[0]) / 7; i < count; i++) {
            Order order = new Order();
            order.name = "order " + i;
            order.related = orders.get(random.nextInt(i + 1));
            orders.put(i, order);
            recent.add(order);
        }
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[1], true);
    }
}
