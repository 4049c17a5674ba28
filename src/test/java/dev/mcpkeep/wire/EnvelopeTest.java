package dev.mcpkeep.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.OptionalLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvelopeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"jsonrpc":"2.0","id":7,"result":{"id":8}}                       | 7 |
            { "result" : {"id":8,"t":"\\\\\\"}],"} , "jsonrpc":"2.0" , "id" : 7 } | 7 |
            {"jsonrpc":"2.0","id":7,"error":{"message":"cut sho              | 7 |
            {"jsonrpc":"2.0","id":7,"result":{"v":NaN}}                      | 7 |
            {"jsonrpc":"2.0","id":7,"method":"m","params":{"result":1}}      |   | 7
            {"jsonrpc":"2.0","method":"m","id":"a,b}"}                       |   | "a,b}"
            {"jsonrpc":"2.0","method":"m","params":{"id":7}}                 |   |
            {"jsonrpc":"2.0","result":{},"id":7                              |   |
            {"jsonrpc":"2.0","id":"7","result":{}}                           |   |
            {"jsonrpc":"2.0","id":99999999999999999999,"result":{}}          |   |
            {"jsonrpc":"2.0","id":007,"method":"m"}                          |   |
            {"id":7,"result":"a line of a log"}                              |   |
            sending {"jsonrpc":"2.0","id":7,"result":{}}                     |   |
            """)
    void tellsWhoWaitsForALineHoweverItIsSplit(String line, Long answers, String asks) {
        byte[] bytes = line.getBytes(UTF_8);
        for (int cut = 0; cut <= bytes.length; cut++) {
            Envelope envelope = new Envelope();
            envelope.feed(ByteBuffer.wrap(bytes, 0, cut));
            envelope.feed(ByteBuffer.wrap(bytes, cut, bytes.length - cut));
            assertThat(envelope.answers()).isEqualTo(answers == null ? OptionalLong.empty() : OptionalLong.of(answers));
            assertThat(envelope.asks()).isEqualTo(asks == null ? null : asks.getBytes(UTF_8));
        }
    }
}
