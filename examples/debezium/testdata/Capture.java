import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Runs one Debezium engine for each properties file named in the arguments. Every event is appended
 * to TOPIC.schema.jsonl and TOPIC.plain.jsonl as Kafka Connect would write it, and a tombstone as null.
 */
public class Capture {
    public static void main(String[] args) throws IOException {
        for (String file : args) {
            Properties settings = new Properties();
            try (var reader = Files.newBufferedReader(Path.of(file))) {
                settings.load(reader);
            }
            JsonConverter withSchema = converter(true);
            JsonConverter plain = converter(false);
            DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine = DebeziumEngine.create(Connect.class)
                .using(settings)
                .using((success, message, error) -> {
                    System.err.println(file + ": " + message);
                    Runtime.getRuntime().halt(1);
                })
                .notifying((events, committer) -> {
                    for (var event : events) {
                        append(event.value(), withSchema, ".schema.jsonl");
                        append(event.value(), plain, ".plain.jsonl");
                        committer.markProcessed(event);
                    }
                    committer.markBatchFinished();
                })
                .build();
            new Thread(engine).start();
        }
    }

    private static JsonConverter converter(boolean withSchema) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", withSchema), false);
        return converter;
    }

    private static void append(SourceRecord record, JsonConverter converter, String suffix) {
        byte[] json = converter.fromConnectData(record.topic(), record.valueSchema(), record.value());
        String line = json == null ? "null" : new String(json, StandardCharsets.UTF_8);
        try {
            Files.writeString(Path.of(record.topic() + suffix), line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
