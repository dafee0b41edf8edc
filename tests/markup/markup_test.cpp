#include <stdexcept>
#include <support/catch.hpp>
#include <support/reading.hpp>

#include <runnel/json/text.hpp>
#include <runnel/markup/formats.hpp>

namespace {

using runnel::formats::reader_options;
using runnel::formats::xml;
using runnel::formats::yaml;
using kind = runnel::fault::kind;
using lines = std::vector<std::string>;

/// Checks on the way that cuts change nothing, with one reader that is reset in between.
reading read(const runnel::format& format, std::string_view text, ending end = ending::normal,
             const reader_options& options = {}) {
  const auto reader = format.open(options);
  reading whole = read_in_pieces(*reader, text, text.size(), end);
  CHECK(whole.pieces_match);
  for (const std::size_t piece_bytes : {1, 7}) {
    CAPTURE(text.substr(0, 200), piece_bytes);
    const std::size_t scale = 1 + text.size() / 1000;
    CHECK((read_in_pieces(*reader, text, piece_bytes * scale, end) == whole));
  }
  return whole;
}

std::string value_of(const runnel::format& format, std::string_view text) {
  const reading got = read(format, text);
  if (got.fault) FAIL(got.fault->message);
  return got.value;
}

runnel::fault fault_of(const runnel::format& format, std::string_view text,
                       const reader_options& options = {}) {
  CAPTURE(text.substr(0, 200));
  const reading got = read(format, text, ending::normal, options);
  REQUIRE(got.fault);
  return *got.fault;
}

std::string repeated(std::string_view piece, std::size_t count) {
  std::string out;
  for (; count > 0; --count) out += piece;
  return out;
}

}  // namespace

TEST_CASE("XML streams elements and attributes and text by path") {
  const std::string document = R"(<?xml version="1.0"?>
<order id="a&amp;b">
  <item>café <![CDATA[<1>]]></item>
  <note>see <b/> this<!-- no --> &#x41;</note>
  <item> </item>
</order>)";
  const reading got = read(xml, "\xef\xbb\xbf\n" + document + "\n");
  CHECK(got.value == document);
  CHECK(got.values == lines{"{", "/order{", R"(/order/@id="a&b")", "/order/item{",
                            R"(/order/item/#text="café <1>")", "/order/item}", "/order/note{",
                            R"(/order/note/#text="see ")", "/order/note/b{", "/order/note/b}",
                            R"(/order/note/#text[2]=" this A")", "/order/note}", "/order/item[2]{",
                            R"(/order/item[2]/#text=" ")", "/order/item[2]}", "/order}", "}"});
}

TEST_CASE("XML that is cut short shows its text so far but no value") {
  const reading got = read(xml, "<a><b>1</b><c>12", ending::cut_short);
  CHECK(got.values == lines{"{", "/a{", "/a/b{", R"(/a/b/#text="1")", "/a/b}", "/a/c{"});
  CHECK(got.unfinished_text == "12");
  CHECK(got.partial.empty());
  CHECK(fault_of(xml, "<a><b>1</b>").what == kind::unfinished);
}

TEST_CASE("XML must be well formed and have no DTD") {
  CHECK(fault_of(xml, "<a><b>x</c></a>") ==
        runnel::fault{kind::malformed, "/a/b", 9, "", "the XML is malformed: mismatched tag"});
  CHECK(fault_of(xml, R"(<a x="1" x="2"/>)").what == kind::repeated_key);
  CHECK_CONTAINS(fault_of(xml, R"(<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>)").message, "DTD");
  CHECK_CONTAINS(fault_of(xml, "<a>&e;</a>").message, "undefined entity");
  CHECK(fault_of(xml, "<a>b]]]>c</a>").what == kind::malformed);
  CHECK(fault_of(xml, "<a/> <a/>").offset == 5);
  CHECK(read(xml, "<a/> ]]", ending::cut_short).fault);
  CHECK_CONTAINS(fault_of(xml, "<a/> Done.").message, "text follows");
  CHECK_CONTAINS(fault_of(xml, "```xml\n<a/>x```").message, "text follows");
  CHECK_CONTAINS(fault_of(xml, "No.").message, "found prose");
}

TEST_CASE("XML has limits") {
  CHECK(fault_of(xml, repeated("<a>", 300)).keyword == "depth");
  CHECK(fault_of(xml, "<a b='" + std::string(70'000, 'x') + "'/>").what == kind::limit);
  const std::string long_text = "<a>" + std::string(200'000, 'x') + "</a>";
  CHECK(value_of(xml, long_text) == long_text);
  const std::string brackets = "<a b='" + std::string(60'000, ']') + "'>c";
  CHECK(value_of(xml, brackets + "</a>") == brackets + "</a>");
  CHECK(read(xml, brackets + "]]></a>").unfinished_text == "c");
}

TEST_CASE("XML reads a token once however many brackets it holds") {
  const std::string brackets = repeated("]>]]>", 12'000);
  const std::string document =
      "<a>" + repeated("<!--" + brackets + "--><b c='" + brackets + "'/>", 100) + "</a>";
  CHECK(read_in_pieces(*xml.open({}), document, document.size(), ending::normal).value == document);
}

TEST_CASE("XML shows the text before a stray end of CDATA") {
  CHECK(read(xml, "<a>b\n&amp;<![CDATA[c]]>d]]]>e</a>").unfinished_text == "b\n&cd]");
  for (const auto* text : {"<a>]]></a>", "<a><b]]></a>", "<a>&b]]></a>", "<!---->b]]><a/>"}) {
    CHECK(fault_of(xml, text).what == kind::malformed);
    CHECK(read(xml, text).unfinished_text.empty());
  }
}

TEST_CASE("YAML gives the same document in JSON") {
  CHECK(value_of(yaml,
                 "# A comment\r\nfirst name: Zoë\r\n1: [a, {b: ~}]\r\ntext: |\r\n  one\r\n  two") ==
        R"({"first name":"Zoë","1":["a",{"b":null}],"text":"one\ntwo"})");
  CHECK(value_of(yaml, "\xef\xbb\xbf  a: 1\n  b:\n") == R"({"a":1,"b":null})");
  CHECK(value_of(yaml, "---\n- &x {a: &y 1}\n- *x\n- *y\n...\n") == R"([{"a":1},{"a":1},1])");
  CHECK(value_of(yaml, "12") == "12");
  CHECK(value_of(yaml, "a: " + std::string(5000, 'x')).size() == 5008);
}

TEST_CASE("YAML scalars follow the core schema and keep their digits") {
  CHECK(value_of(yaml, "[True, no, NULL, '1', !!str 2, !!float '3', 0x1F, 0o17, 0xZ, 1_000]") ==
        R"([true,"no",null,"1","2",3,31,15,"0xZ","1_000"])");
  CHECK(value_of(yaml, "[+1, -.5, 2., 1.10e3, 12345678901234567890123, 01234, 1.2.3, ., 1e]") ==
        R"([1,-0.5,2.0,1.10e3,12345678901234567890123,"01234","1.2.3",".","1e"])");
}

TEST_CASE("only CR and LF break a line of YAML") {
  const std::string text = std::string{"é "} + GENERATE("\u0085", "\u2028", "\u2029") + " x";
  const std::string quoted = runnel::json::quote(text);
  CHECK(value_of(yaml, "- " + text + "\r\n- '" + text + "'\n- \"" + text + "\"\n- >- #" + text +
                           "\n  " + text + "\n- " + text + ": \u07fb\ufdd0\ufdd1") ==
        '[' + repeated(quoted + ',', 4) + '{' + quoted + ":\"\u07fb\ufdd0\ufdd1\"}]");
  CHECK_CONTAINS(fault_of(yaml, "a: \"\u0085\\u07fb\"").message, "unassigned character");
}

TEST_CASE("a YAML scalar that was cut short is never delivered") {
  const reading got = read(yaml, "id: 7\ntags:\n  - red\ntotal: 12", ending::cut_short);
  CHECK(got.values == lines{"{", "/id=7", "/tags{", R"(/tags/0="red")", "/tags}"});
  CHECK(got.partial == R"({"id":7,"tags":["red"]})");
}

TEST_CASE("YAML goes through the validator") {
  const reader_options options{
      .schema = *runnel::schema::compile(R"({"additionalProperties": {"maximum": 1}})")};
  const reading got = read(yaml, "é: 1\nb: 2\nc: 0\n", ending::normal, options);
  CHECK(got.fault == runnel::fault{kind::schema, "/b", 9, "maximum", "expected at most 1, got 2"});
  CHECK(got.partial == R"({"é":1})");
}

TEST_CASE("YAML that JSON cannot hold is refused") {
  CHECK(fault_of(yaml, "a: 1\na: 2\n").what == kind::repeated_key);
  CHECK(fault_of(yaml, "a: [1,\n").what == kind::unfinished);
  CHECK(fault_of(yaml, "# nothing\n").what == kind::unfinished);
  CHECK(fault_of(yaml, "---\n").what == kind::unfinished);
  CHECK(fault_of(yaml, "a: 1\nb: 2\nc: \x01").offset == 13);
  CHECK_CONTAINS(fault_of(yaml, "a: 1\n---\nb: 2").message, "second document");
  CHECK_CONTAINS(fault_of(yaml, "? [a]\n: 1").message, "key must be a scalar");
  CHECK_CONTAINS(fault_of(yaml, "a: .nan").message, "no number .nan");
  CHECK_CONTAINS(fault_of(yaml, "a: !!binary aGk=").message, "tag");
  CHECK_CONTAINS(fault_of(yaml, "a: !!set {b}").message, "tag");
  CHECK_CONTAINS(fault_of(yaml, "&a [*a]").message, "no finished node");
}

TEST_CASE("YAML has limits") {
  std::string laughs = "a: &a " + repeated("ha", 100) + "\n";
  for (char name = 'b'; name <= 'z'; ++name) {
    const std::string alias{'*', static_cast<char>(name - 1), ','};
    laughs += std::string{name, ':', ' ', '&', name, ' ', '['} + repeated(alias, 30) + "]\n";
  }
  CHECK(fault_of(yaml, laughs).keyword == "aliases");
  CHECK(fault_of(yaml, repeated("[", 5000)).keyword == "depth");
  std::string directives;
  for (int i = 0; i < 2000; ++i) directives += "%TAG !t" + std::to_string(i) + "! x\n";
  CHECK_CONTAINS(fault_of(yaml, directives + "--- 1").message, "too many directives");
}

TEST_CASE("a Markdown fence and the prose around it are passed over") {
  const std::string before = GENERATE("", "Here it is:\n\n", "Sure.\nAs you asked\n", "# Answer\n");
  const std::string after = GENERATE("", "\n```", "\n```\nTry ```sh\nls``` next.");
  CHECK(value_of(xml, before + "```xml\n<?xml version='1.0'?><a>```</a>" + after) ==
        "<?xml version='1.0'?><a>```</a>");
  CHECK(value_of(yaml, before + "```yml\na: |-\n  ```\n  ```\nb: 1" + after) ==
        R"({"a":"```\n```","b":1})");
}

TEST_CASE("a fence may be indented with its YAML") {
  CHECK(value_of(yaml, "1. So:\n   ```yaml\n   a: |\n     ```\n\n   b: c\n   ```\n   Note: d") ==
        R"({"a":"```\n","b":"c"})");
  CHECK(value_of(yaml, "```yaml\r\n\r\n  a: |\r\n    b\r\n ```\r\nDone.") == R"({"a":"b\n"})");
}

TEST_CASE("a misplaced closing fence never enters a YAML value") {
  for (const auto* text :
       {"```yaml\na: 1```", "```yaml\na: one\n  ```\n", "```yaml\na: one\n  ```\nNote: two"}) {
    CHECK_CONTAINS(fault_of(yaml, text).message, "closing fence");
    CHECK(read(yaml, text).values == lines{"{"});
  }
  CHECK_CONTAINS(fault_of(yaml, "```yaml\na: |\n  one\n  ```\nNote: two").message, "closing fence");
  CHECK(value_of(yaml, "```yaml\na: |-\n  ```\n```") == R"({"a":"```"})");
}

TEST_CASE("a second fenced document is a fault") {
  CHECK_CONTAINS(fault_of(xml, "```\n<a/>\n```\nOr:\n```xml\n<b/>").message, "second document");
  CHECK_CONTAINS(fault_of(xml, "```\n<a/>\n```\nOr:\n```\n<b/>").message, "second document");
  CHECK_CONTAINS(fault_of(yaml, "```\na: 1\n```\nOr:\n```yaml\nb").message, "second document");
}

TEST_CASE("runaway whitespace and prose stop a markup reply") {
  CHECK(fault_of(xml, "<a>" + std::string(5000, '\n')).keyword == "whitespace_bytes");
  CHECK(fault_of(yaml, "a: 1\nb:" + std::string(5000, ' ')).keyword == "whitespace_bytes");
  CHECK(fault_of(xml, repeated("Well. ", 1000)).keyword == "prose_bytes");
  CHECK(fault_of(yaml, repeated("Well.\n", 1000)).keyword == "prose_bytes");
  CHECK(fault_of(xml, " \n").what == kind::unfinished);
}

TEST_CASE("a markup reader obeys its sink and forgets prose before a tool") {
  const bool is_xml = GENERATE(true, false);
  const auto reader = (is_xml ? xml : yaml).open({.tools_offered = true});
  runnel::json::text_buffer text;
  text.append("Let me check: one moment.");
  REQUIRE(reader->read(text, {runnel::ignore_events}));
  reader->skip_prose(text);
  text.append(is_xml ? "<a>1</a>" : "a: 1\nb: 2\n");

  int events = 0;
  SECTION("by stopping") {
    CHECK_FALSE(reader->read(text, {[&](const runnel::event&) {
                               return ++events == 2 ? runnel::flow::stop : runnel::flow::proceed;
                             }}));
    CHECK(events == 2);
    CHECK_FALSE(reader->fault());
  }
  SECTION("by throwing") {
    const auto thrower = [](const runnel::event&) { throw std::runtime_error{"handler"}; };
    CHECK_THROWS_AS(reader->read(text, {thrower}), std::runtime_error);
    CHECK_FALSE(read_in_pieces(*reader, is_xml ? "<a/>" : "a: 1", 1, ending::normal).value.empty());
  }
}
