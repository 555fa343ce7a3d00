// A BOINC app that reads an input, sleeps for PERCENT of the seconds in its first argument, and
// writes an output. Each start is logged in LOG, with all that the app was told.
#include <fstream>
#include <sstream>
#include <string>
#include "boinc_api.h"
#include "util.h"

static std::string content(std::string path) {
    std::stringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

static std::string resolved(const char* name) {
    std::string path;
    boinc_resolve_filename_s(name, path);
    return path;
}

extern char** environ;

int main(int argc, char** argv) {
    boinc_init();
    APP_INIT_DATA given;
    boinc_get_init_data(given);
    std::ofstream log(LOG, std::ios::app);
    log << "START " << (boinc_is_standalone() ? "standalone" : "client") << " " << PERCENT
        << " device=" << given.gpu_device_num << " key=" << given.authenticator << " args=";
    for (int at = 1; at < argc; at++) log << argv[at] << ",";
    log << "\n";
    if (boinc_is_standalone()) {
        log << content("init_data.xml");
        for (char** each = environ; *each; each++) log << *each << "\n";
    }
    log.close();

    std::string answer = content(resolved("in")) + content("table");  // the table is copied
    if (answer.empty()) boinc_finish(2);
    // Under the client it waits for HOLD to go, so that the test decides when the task ends.
    while (!boinc_is_standalone() && std::ifstream(HOLD)) boinc_sleep(0.1);
    boinc_sleep(atof(argv[1]) * PERCENT / 100);
    std::ofstream(resolved("out")) << answer;
    boinc_finish(0);
}
