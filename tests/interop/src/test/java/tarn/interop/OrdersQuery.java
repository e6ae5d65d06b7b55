package tarn.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import tarn.interop.OrdersTable.Order;

/** One condition on an {@link OrdersTable}: for tarn, for Paimon, and for a plain scan. */
record OrdersQuery(String where, Predicate predicate, java.util.function.Predicate<Order> truth) {
  void checkTarnScan(OrdersTable orders, Tarn tarn) throws Exception {
    JsonNode rows =
        tarn.run(List.of("scan", orders.folder.toString(), "--where", where, "--select", "id"))
            .get("rows");
    assertEquals(orders.idsWhere(truth),
        rows.findValues("id").stream().map(JsonNode::asLong).sorted().toList(), where);
  }

  /**
   * Paimon's default search mode sees only indexed rows, and its reader is given no filter here. So
   * the right rows can come only from indexes that cover the table.
   */
  void checkJavaScan(OrdersTable orders) throws Exception {
    List<Split> splits =
        orders.table().newReadBuilder().withFilter(predicate).newScan().plan().splits();
    splits.forEach(split -> assertInstanceOf(IndexedSplit.class, split));
    assertEquals(orders.idsWhere(truth), readIds(orders, splits), where);
  }

  static List<Long> readIds(OrdersTable orders, List<Split> splits) throws Exception {
    ReadBuilder read = orders.table().newReadBuilder().withReadType(
        SpecialFields.rowTypeWithRowId(orders.table().rowType())
            .project("id", SpecialFields.ROW_ID.name()));
    List<Long> ids = new ArrayList<>();
    read.newRead().createReader(splits).forEachRemaining(row -> {
      assertEquals(row.getLong(0), row.getLong(1), "row ids must never start again");
      ids.add(row.getLong(0));
    });
    return ids.stream().sorted().toList();
  }
}
