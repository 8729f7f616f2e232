#include "cli/cgi.hpp"

#include "cgi/serve.hpp"

namespace wxtoken::cli {

void declare(Declare /*add*/, CgiOptions& /*options*/) {}

int run(const CgiOptions& /*options*/, const Common& common) {
  cgi::serve(common.config_path, common.log);
  return 0;
}

}  // namespace wxtoken::cli
