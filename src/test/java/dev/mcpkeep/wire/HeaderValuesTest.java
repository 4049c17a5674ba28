package dev.mcpkeep.wire;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderValuesTest {
    @Test
    void wrapsOnlyWhatAHeaderCannotHold() {
        assertThat(HeaderValues.encode("get weather")).isEqualTo("get weather");
        assertThat(HeaderValues.encode("café")).isEqualTo("=?base64?Y2Fmw6k=?=");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " a", "a ", "a\nb", "a\tb", "😀", "=?base64?YQ==?=", "=?base64?=", "\u007f"})
    void everyTextSurvivesAsPrintableAscii(String text) {
        String value = HeaderValues.encode(text);

        assertThat(value).matches("[!-~]*");
        assertThat(HeaderValues.decode(value)).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"=?base64?YQ?=", "=?base64?Y!==?=", "=?base64?/w==?="})
    void aBrokenWrapperHasNoValue(String value) {
        assertThat(HeaderValues.decode(value)).isNull();
    }

    @Test
    void aPersonsValueMayBeBareUtf8OrLatin1() {
        assertThat(HeaderValues.decodeLeniently("/cafÃ©")).isEqualTo("/café");
        assertThat(HeaderValues.decodeLeniently("/café")).isEqualTo("/café");
        assertThat(HeaderValues.decodeLeniently("/100%20")).isEqualTo("/100%20");
    }
}
