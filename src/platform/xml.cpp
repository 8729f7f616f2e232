#include "platform/xml.hpp"

#include <expat.h>

#include <memory>
#include <new>

#include "base/text.hpp"
#include "net/library.hpp"

namespace wxtoken::platform {
namespace {

struct Expat {
  net::Library library{"libexpat.so.1", "expat (libexpat1)"};
  WXTOKEN_IMPORT(XML_Parse);
  WXTOKEN_IMPORT(XML_ParserCreate);
  WXTOKEN_IMPORT(XML_ParserFree);
  WXTOKEN_IMPORT(XML_SetCharacterDataHandler);
  WXTOKEN_IMPORT(XML_SetElementHandler);
  WXTOKEN_IMPORT(XML_SetStartDoctypeDeclHandler);
  WXTOKEN_IMPORT(XML_SetUserData);
  WXTOKEN_IMPORT(XML_StopParser);
};

const Expat& expat() {
  static const Expat api;
  return api;
}

class Reader {
 public:
  XmlFields read(std::string_view xml) {
    if (!parser_) throw std::bad_alloc();
    expat().XML_SetUserData(parser_.get(), this);
    expat().XML_SetElementHandler(parser_.get(), &enter, &leave);
    expat().XML_SetCharacterDataHandler(parser_.get(), &take_text);
    expat().XML_SetStartDoctypeDeclHandler(parser_.get(), &refuse_doctype);
    const XML_Status status = expat().XML_Parse(parser_.get(), xml.data(), static_cast<int>(xml.size()), XML_TRUE);
    return status == XML_STATUS_OK ? std::move(fields_) : XmlFields{};
  }

 private:
  static constexpr int field_depth = 2;

  static void enter(void* self, const char* /*name*/, const char** /*attributes*/) noexcept {
    Reader& reader = *static_cast<Reader*>(self);
    if (++reader.depth_ == field_depth) reader.text_.clear();
  }

  static void take_text(void* self, const char* text, int size) noexcept {
    Reader& reader = *static_cast<Reader*>(self);
    if (reader.depth_ == field_depth) reader.text_.append(text, static_cast<std::size_t>(size));
  }

  static void leave(void* self, const char* name) noexcept {
    Reader& reader = *static_cast<Reader*>(self);
    if (reader.depth_-- == field_depth) reader.fields_.emplace(name, trim(reader.text_));
  }

  static void refuse_doctype(void* self, const char* /*name*/, const char* /*system_id*/, const char* /*public_id*/,
                             int /*has_definitions*/) noexcept {
    expat().XML_StopParser(static_cast<Reader*>(self)->parser_.get(), /*resumable=*/XML_FALSE);
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{expat().XML_ParserCreate("UTF-8"),
                                                                  expat().XML_ParserFree};
  int depth_ = 0;
  std::string text_;
  XmlFields fields_;
};

}  // namespace

XmlFields xml_fields(std::string_view xml) { return Reader().read(trim(xml)); }

}  // namespace wxtoken::platform
