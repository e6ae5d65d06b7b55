package tarn.interop;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryArray;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.serializer.InternalArraySerializer;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.Bitmap64DeletionVector;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.globalindex.IndexedSplit;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFileMetaSerializer;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.io.DataOutputView;
import org.apache.paimon.io.DataOutputViewStreamWrapper;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FallbackReadFileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.table.source.IncrementalSplit;
import org.apache.paimon.table.source.QueryAuthSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.SplitSerializer;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.Range;
import org.apache.paimon.utils.SerializationUtils;
import tarn.interop.RowIds.Stride;

/** Writes goldens/splits/RELEASE: splits in every form, binary rows and deletion files. */
final class SplitGoldens {
  private static final HexFormat HEX = HexFormat.of();
  private static final RowType KEY = RowType.of(DataTypes.INT(), DataTypes.STRING());
  private static final String AWKWARD_PATH = "s3://lake/t/city=\u4e1c\u0000\ud83d\ude00/bucket-3";

  private final Path root;
  private final List<Map<String, Object>> splits = new ArrayList<>();

  private SplitGoldens(Path root) {
    this.root = root;
  }

  static void write(Path topic) throws IOException {
    SplitGoldens goldens =
        new SplitGoldens(Files.createDirectories(topic.resolve(Release.VERSION)));
    goldens.currentVersion();
    goldens.refused();
    Map<String, Object> description =
        Json.object("paimon", Release.VERSION, "splits", goldens.splits);
    if (Release.VERSION.equals("2.0.0")) {
      for (int version = 1; version <= 7; version++) {
        goldens.oldVersion(version);
      }
      description.put("binary_rows", binaryRows());
      description.put("deletion_files",
          List.of(goldens.deletionFile("deletions-32.bin", false),
              goldens.deletionFile("deletions-64.bin", true)));
    }
    Files.writeString(goldens.root.resolve("case.json"), Json.document(description));
  }

  interface Writer {
    void write(DataOutputView out) throws IOException;
  }

  static byte[] bytesOf(Writer writer) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    writer.write(new DataOutputViewStreamWrapper(bytes));
    return bytes.toByteArray();
  }

  private static BinaryRow key(int number, String text) {
    return binary(KEY, number, BinaryString.fromString(text));
  }

  private static BinaryRow binary(RowType type, Object... fields) {
    return new InternalRowSerializer(type).toBinaryRow(GenericRow.of(fields)).copy();
  }

  private static GenericArray texts(String... values) {
    return new GenericArray(Stream.of(values).map(BinaryString::fromString).toArray());
  }

  private static SimpleStats stats(BinaryRow min, BinaryRow max, Long... nullCounts) {
    return new SimpleStats(min, max, BinaryArray.fromLongArray(nullCounts));
  }

  /** From the fields of its row, of which a release takes as many as it knows. */
  private static DataFileMeta file(Object... fields) {
    return new DataFileMetaSerializer().fromRow(
        GenericRow.of(Arrays.copyOf(fields, DataFileMeta.SCHEMA.getFieldCount())));
  }

  /** Every field is set, and no two have one value. */
  private static DataFileMeta fullFile() {
    return file(BinaryString.fromString("data-\ud83d\ude00-0.parquet"), 1L << 33, 1000L,
        SerializationUtils.serializeBinaryRow(key(-7, "a")),
        SerializationUtils.serializeBinaryRow(key(7, "longer than a slot")),
        stats(key(-7, ""), key(7, "seven77"), 0L, 1L).toRow(),
        stats(key(1, null), key(2, "eight888"), null, 3L).toRow(), 11L, 12L, 13L, 5,
        texts("x.index", "data-0.parquet.row"), Timestamp.fromEpochMillis(1700000000123L), 14L,
        new byte[] {1, 2, 3, 4, 5, 6, 7, 8, 9}, (byte) 1, texts("k", "a long column name"),
        BinaryString.fromString("oss://other/data-0.parquet"), (1L << 40) + 1,
        texts("k", "a long column name", "v"), new GenericArray(new long[] {12, 11, -1}));
  }

  private static DataFileMeta plainFile(String name, SimpleStats values) {
    byte[] noKey = SerializationUtils.serializeBinaryRow(BinaryRow.EMPTY_ROW);
    return file(BinaryString.fromString(name), 134217728L, 1000000L, noKey, noKey,
        SimpleStats.EMPTY_STATS.toRow(), values.toRow(), 0L, 999999L, 0L, 0, texts(),
        Timestamp.fromEpochMillis(1700000000000L));
  }

  private static DataSplit.Builder split(DataFileMeta... files) {
    return DataSplit.builder()
        .withSnapshot(42)
        .withPartition(key(2026, "north-east"))
        .withBucket(3)
        .withBucketPath(AWKWARD_PATH)
        .withDataFiles(List.of(files));
  }

  private static DataSplit fullSplit() {
    DataFileMeta bare = plainFile("f.orc", SimpleStats.EMPTY_STATS);
    return split(fullFile(), bare, bare)
        .withTotalBuckets(8)
        .withDataDeletionFiles(Arrays.asList(new DeletionFile("index/index-0", 1L << 32, 24, 2L),
            null, new DeletionFile("index/\u00e9", 1, 22, null)))
        .rawConvertible(true)
        .build();
  }

  /** One file of an append table with ten columns. The benchmarks repeat it. */
  private static DataSplit typicalSplit() {
    DataType[] types = new DataType[10];
    Object[] min = new Object[10];
    Object[] max = new Object[10];
    Long[] nulls = new Long[10];
    for (int i = 0; i < 10; i++) {
      boolean text = i % 3 == 2;
      types[i] = text ? DataTypes.STRING() : DataTypes.BIGINT();
      min[i] = text ? BinaryString.fromString("customer-0000001") : (Object) 0L;
      max[i] = text ? BinaryString.fromString("customer-0999999") : (Object) 999999L;
      nulls[i] = (long) i;
    }
    RowType row = RowType.of(types);
    return split(plainFile("data-7f8b34f2-9e16-492c-80eb-2a4f54962671-0.parquet",
                     stats(binary(row, min), binary(row, max), nulls)))
        .withBucketPath("s3://lake/shop.db/orders/year=2026/region=north-east/bucket-3")
        .rawConvertible(true)
        .build();
  }

  private void currentVersion() throws IOException {
    DataSplit full = fullSplit();
    add("typical", bytesOf(typicalSplit()::serialize), typicalSplit());
    add("full", bytesOf(full::serialize), full);
    add("full-framed", SplitSerializer.serialize(full), full);
    DataSplit streaming = split().withPartition(BinaryRow.EMPTY_ROW).isStreaming(true).build();
    add("streaming", bytesOf(streaming::serialize), streaming);

    List<Range> ranges = List.of(new Range(5, 6), new Range(Long.MAX_VALUE, Long.MAX_VALUE));
    IndexedSplit indexed = new IndexedSplit(typicalSplit(), ranges, null);
    IndexedSplit scored = new IndexedSplit(typicalSplit(), ranges, new float[] {0.5f, -2, 1e10f});
    add("indexed", bytesOf(indexed::serialize), indexed);
    add("scored-framed", SplitSerializer.serialize(scored), scored);

    DataSplit fallback =
        (DataSplit) FallbackReadFileStoreTable.toFallbackSplit(typicalSplit(), true);
    add("fallback", bytesOf(fallback::serialize), fallback).put("is_fallback", true);
    add("fallback-framed", SplitSerializer.serialize(fallback), fallback).put("is_fallback", true);
    Split nested = FallbackReadFileStoreTable.toFallbackSplit(
        FallbackReadFileStoreTable.toFallbackSplit(indexed, true), false);
    add("fallback-nested", SplitSerializer.serialize(nested), indexed)
        .put("fallback_frames", List.of(false, true));
  }

  private void refused() throws IOException {
    DataSplit inner = split().build();
    refuse("query-auth", SplitSerializer.serialize(new QueryAuthSplit(inner, null)), "query-auth");
    refuse("incremental",
        SplitSerializer.serialize(new IncrementalSplit(
            1, BinaryRow.EMPTY_ROW, 0, 1, List.of(), null, List.of(), null, false)),
        "incremental");
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(stream)) {
      out.writeObject(inner);
    }
    refuse("object-stream", stream.toByteArray(), "Java object stream");
  }

  /**
   * Neither release writes these versions, so their fields are laid out here, with Paimon's row
   * serializer. The recorded values are those that Paimon reads back.
   */
  private void oldVersion(int version) throws IOException {
    byte[] bytes = bytesOf(out -> {
      if (version >= 2) {
        out.writeLong(0xdec3d2302c19ec66L);
        out.writeInt(version);
      }
      out.writeLong(42);
      SerializationUtils.serializeBinaryRow(key(2026, "north-east"), out);
      out.writeInt(3);
      out.writeUTF(AWKWARD_PATH);
      if (version >= 6) {
        out.writeBoolean(true);
        out.writeInt(8);
      }
      out.writeInt(0);
      out.writeBoolean(false);
      out.writeInt(1);
      int arity = new int[] {15, 16, 17, 17, 18, 18, 19}[version - 1];
      GenericRow all = (GenericRow) new DataFileMetaSerializer().toRow(fullFile());
      new InternalRowSerializer(new RowType(DataFileMeta.SCHEMA.getFields().subList(0, arity)))
          .serialize(
              GenericRow.of(IntStream.range(0, arity).mapToObj(all::getField).toArray()), out);
      out.writeBoolean(true);
      out.writeInt(1);
      out.writeBoolean(true);
      out.writeUTF("index/index-0");
      out.writeLong(1);
      out.writeLong(24);
      if (version >= 4) {
        out.writeLong(2);
      }
      out.writeBoolean(false);
      out.writeBoolean(true);
    });
    add("version-" + version, bytes, DataSplit.deserialize(new DataInputDeserializer(bytes)))
        .put("version", version);
  }

  private Map<String, Object> add(String name, byte[] bytes, Split split) throws IOException {
    Files.write(root.resolve(name + ".bin"), bytes);
    Map<String, Object> fields = SplitFields.of(split);
    splits.add(Json.object("file", name + ".bin", "fields", fields));
    return fields;
  }

  private void refuse(String name, byte[] bytes, String words) throws IOException {
    Files.write(root.resolve(name + ".bin"), bytes);
    splits.add(Json.object("file", name + ".bin", "refusal", words));
  }

  /** For each type, the same values as the fields of a row and as the elements of an array. */
  private static List<Map<String, Object>> binaryRows() {
    List<DataType> types = new ArrayList<>(Types.KEYS.values());
    types.add(DataTypes.BYTES());
    List<Map<String, Object>> cases = new ArrayList<>();
    Random random = new Random(4);
    for (DataType type : types) {
      Column column = new Column("k", type);
      List<Object> values = new ArrayList<>(column.extremes());
      values.addAll(column.awkward());
      values.add(1, null);
      // Past the first word of null bits, in arrays and in rows.
      while (type.equals(DataTypes.SMALLINT()) && values.size() < 70) {
        values.add(values.size() % 7 == 0 ? null : column.random(random));
      }
      Object[] fields = values.stream().map(column::toPaimon).toArray();
      RowType row = RowType.of(Collections.nCopies(fields.length, type).toArray(DataType[] ::new));
      BinaryArray array = new InternalArraySerializer(type).toBinaryArray(new GenericArray(fields));
      cases.add(Json.object("type", type.asSQLString(), "values",
          values.stream().map(column::toJson).toList(), "row_hex",
          HEX.formatHex(binary(row, fields).toBytes()), "array_hex",
          HEX.formatHex(array.toBytes())));
    }
    return cases;
  }

  private Map<String, Object> deletionFile(String name, boolean wide) throws IOException {
    List<List<Stride>> vectors = new ArrayList<>(List.of(List.of(Stride.run(2, 2)), List.of(),
        List.of(Stride.run(10, 70000), new Stride(200000, 1000, 9)),
        List.of(Stride.run(Integer.MAX_VALUE, 1))));
    if (wide) {
      vectors.add(List.of(Stride.run(7, 1), Stride.run(3L << 32, 100)));
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(1);
    List<Object> entries = new ArrayList<>();
    for (List<Stride> strides : vectors) {
      DeletionVector vector = wide ? new Bitmap64DeletionVector() : new BitmapDeletionVector();
      strides.stream().flatMapToLong(Stride::ids).forEach(vector::delete);
      int offset = bytes.size();
      int length = vector.serializeTo(new DataOutputStream(bytes));
      entries.add(Json.object("offset", offset, "length", length, "bits", wide ? 64 : 32,
          "cardinality", vector.getCardinality(), "ranges",
          RowIds.ranges(strides.stream().flatMapToLong(Stride::ids).boxed().toList())));
    }
    Files.write(root.resolve(name), bytes.toByteArray());
    return Json.object("file", name, "vectors", entries);
  }
}
