#include "reference/pickle/python2_names.h"

#include <algorithm>
#include <cstdint>
#include <span>

namespace ptspec::pickle {
namespace {

// Python renames a few in one direction only.
enum class When : uint8_t { Always, Loading, Saving };

// An empty name stands for the whole module, and counts only if no row has the name.
struct Renaming {
  GlobalName python2;
  GlobalName python3;
  When when = When::Always;
};

// clang-format off
constexpr Renaming kRenamings[] = {
    {{"__builtin__", ""}, {"builtins", ""}},
    {{"__builtin__", "basestring"}, {"builtins", "str"}, When::Loading},
    {{"__builtin__", "intern"}, {"sys", "intern"}},
    {{"__builtin__", "long"}, {"builtins", "int"}},
    {{"__builtin__", "reduce"}, {"functools", "reduce"}},
    {{"__builtin__", "reduce"}, {"_functools", "reduce"}, When::Saving},
    {{"__builtin__", "unichr"}, {"builtins", "chr"}},
    {{"__builtin__", "unicode"}, {"builtins", "str"}},
    {{"__builtin__", "xrange"}, {"builtins", "range"}},
    {{"_abcoll", ""}, {"collections.abc", ""}},
    {{"_elementtree", ""}, {"xml.etree.ElementTree", ""}, When::Loading},
    {{"_multiprocessing", "Connection"}, {"multiprocessing.connection", "Connection"}},
    {{"_socket", "fromfd"}, {"socket", "fromfd"}},
    {{"_winreg", ""}, {"winreg", ""}},
    {{"anydbm", ""}, {"dbm", ""}},
    {{"BaseHTTPServer", ""}, {"http.server", ""}},
    {{"bz2", ""}, {"_bz2", ""}, When::Saving},
    {{"CGIHTTPServer", ""}, {"http.server", ""}, When::Loading},
    {{"CGIHTTPServer", "CGIHTTPRequestHandler"}, {"http.server", "CGIHTTPRequestHandler"}, When::Saving},
    {{"commands", ""}, {"subprocess", ""}},
    {{"ConfigParser", ""}, {"configparser", ""}},
    {{"Cookie", ""}, {"http.cookies", ""}},
    {{"cookielib", ""}, {"http.cookiejar", ""}},
    {{"copy_reg", ""}, {"copyreg", ""}},
    {{"cPickle", ""}, {"pickle", ""}, When::Loading},
    {{"cStringIO", ""}, {"io", ""}, When::Loading},
    {{"dbhash", ""}, {"dbm.bsd", ""}},
    {{"dbm", ""}, {"dbm.ndbm", ""}},
    {{"dbm", ""}, {"_dbm", ""}, When::Saving},
    {{"Dialog", ""}, {"tkinter.dialog", ""}},
    {{"DocXMLRPCServer", ""}, {"xmlrpc.server", ""}, When::Loading},
    {{"DocXMLRPCServer", "DocCGIXMLRPCRequestHandler"}, {"xmlrpc.server", "DocCGIXMLRPCRequestHandler"}, When::Saving},
    {{"DocXMLRPCServer", "DocXMLRPCRequestHandler"}, {"xmlrpc.server", "DocXMLRPCRequestHandler"}, When::Saving},
    {{"DocXMLRPCServer", "DocXMLRPCServer"}, {"xmlrpc.server", "DocXMLRPCServer"}, When::Saving},
    {{"DocXMLRPCServer", "ServerHTMLDoc"}, {"xmlrpc.server", "ServerHTMLDoc"}, When::Saving},
    {{"DocXMLRPCServer", "XMLRPCDocGenerator"}, {"xmlrpc.server", "XMLRPCDocGenerator"}, When::Saving},
    {{"dumbdbm", ""}, {"dbm.dumb", ""}},
    {{"dummy_thread", ""}, {"_dummy_thread", ""}},
    {{"exceptions", "ImportError"}, {"builtins", "ModuleNotFoundError"}, When::Saving},
    {{"exceptions", "StandardError"}, {"builtins", "Exception"}, When::Loading},
    {{"FileDialog", ""}, {"tkinter.filedialog", ""}, When::Loading},
    {{"FileDialog", "FileDialog"}, {"tkinter.filedialog", "FileDialog"}, When::Saving},
    {{"FileDialog", "LoadFileDialog"}, {"tkinter.filedialog", "LoadFileDialog"}, When::Saving},
    {{"FileDialog", "SaveFileDialog"}, {"tkinter.filedialog", "SaveFileDialog"}, When::Saving},
    {{"functools", ""}, {"_functools", ""}, When::Saving},
    {{"gdbm", ""}, {"dbm.gnu", ""}},
    {{"gdbm", ""}, {"_gdbm", ""}, When::Saving},
    {{"htmlentitydefs", ""}, {"html.entities", ""}},
    {{"HTMLParser", ""}, {"html.parser", ""}},
    {{"httplib", ""}, {"http.client", ""}},
    {{"itertools", "ifilter"}, {"builtins", "filter"}},
    {{"itertools", "ifilterfalse"}, {"itertools", "filterfalse"}},
    {{"itertools", "imap"}, {"builtins", "map"}},
    {{"itertools", "izip"}, {"builtins", "zip"}},
    {{"itertools", "izip_longest"}, {"itertools", "zip_longest"}},
    {{"markupbase", ""}, {"_markupbase", ""}},
    {{"multiprocessing", "AuthenticationError"}, {"multiprocessing.context", "AuthenticationError"}},
    {{"multiprocessing", "BufferTooShort"}, {"multiprocessing.context", "BufferTooShort"}},
    {{"multiprocessing", "ProcessError"}, {"multiprocessing.context", "ProcessError"}},
    {{"multiprocessing", "TimeoutError"}, {"multiprocessing.context", "TimeoutError"}},
    {{"multiprocessing.forking", "Popen"}, {"multiprocessing.popen_fork", "Popen"}},
    {{"multiprocessing.process", "Process"}, {"multiprocessing.context", "Process"}},
    {{"pickle", ""}, {"_pickle", ""}, When::Saving},
    {{"Queue", ""}, {"queue", ""}},
    {{"repr", ""}, {"reprlib", ""}},
    {{"robotparser", ""}, {"urllib.robotparser", ""}},
    {{"ScrolledText", ""}, {"tkinter.scrolledtext", ""}},
    {{"SimpleDialog", ""}, {"tkinter.simpledialog", ""}, When::Loading},
    {{"SimpleDialog", "SimpleDialog"}, {"tkinter.simpledialog", "SimpleDialog"}, When::Saving},
    {{"SimpleHTTPServer", ""}, {"http.server", ""}, When::Loading},
    {{"SimpleHTTPServer", "SimpleHTTPRequestHandler"}, {"http.server", "SimpleHTTPRequestHandler"}, When::Saving},
    {{"SimpleXMLRPCServer", ""}, {"xmlrpc.server", ""}},
    {{"socket", "_socketobject"}, {"socket", "SocketType"}, When::Loading},
    {{"socket", "_socketobject"}, {"_socket", "socket"}, When::Saving},
    {{"SocketServer", ""}, {"socketserver", ""}},
    {{"StringIO", ""}, {"io", ""}, When::Loading},
    {{"test.test_support", ""}, {"test.support", ""}},
    {{"thread", ""}, {"_thread", ""}},
    {{"tkColorChooser", ""}, {"tkinter.colorchooser", ""}},
    {{"tkCommonDialog", ""}, {"tkinter.commondialog", ""}},
    {{"Tkconstants", ""}, {"tkinter.constants", ""}},
    {{"Tkdnd", ""}, {"tkinter.dnd", ""}},
    {{"tkFileDialog", ""}, {"tkinter.filedialog", ""}},
    {{"tkFont", ""}, {"tkinter.font", ""}},
    {{"Tkinter", ""}, {"tkinter", ""}},
    {{"tkMessageBox", ""}, {"tkinter.messagebox", ""}},
    {{"tkSimpleDialog", ""}, {"tkinter.simpledialog", ""}},
    {{"ttk", ""}, {"tkinter.ttk", ""}},
    {{"urllib", "ContentTooShortError"}, {"urllib.error", "ContentTooShortError"}},
    {{"urllib", "getproxies"}, {"urllib.request", "getproxies"}},
    {{"urllib", "pathname2url"}, {"urllib.request", "pathname2url"}},
    {{"urllib", "quote"}, {"urllib.parse", "quote"}},
    {{"urllib", "quote_plus"}, {"urllib.parse", "quote_plus"}},
    {{"urllib", "unquote"}, {"urllib.parse", "unquote"}},
    {{"urllib", "unquote_plus"}, {"urllib.parse", "unquote_plus"}},
    {{"urllib", "url2pathname"}, {"urllib.request", "url2pathname"}},
    {{"urllib", "urlcleanup"}, {"urllib.request", "urlcleanup"}},
    {{"urllib", "urlencode"}, {"urllib.parse", "urlencode"}},
    {{"urllib", "urlopen"}, {"urllib.request", "urlopen"}},
    {{"urllib", "urlretrieve"}, {"urllib.request", "urlretrieve"}},
    {{"urllib2", ""}, {"urllib.request", ""}},
    {{"urllib2", "HTTPError"}, {"urllib.error", "HTTPError"}},
    {{"urllib2", "URLError"}, {"urllib.error", "URLError"}},
    {{"urlparse", ""}, {"urllib.parse", ""}},
    {{"UserDict", ""}, {"collections", ""}, When::Loading},
    {{"UserDict", "IterableUserDict"}, {"collections", "UserDict"}},
    {{"UserDict", "UserDict"}, {"collections", "UserDict"}, When::Loading},
    {{"UserList", ""}, {"collections", ""}, When::Loading},
    {{"UserList", "UserList"}, {"collections", "UserList"}},
    {{"UserString", ""}, {"collections", ""}, When::Loading},
    {{"UserString", "UserString"}, {"collections", "UserString"}},
    {{"whichdb", ""}, {"dbm", ""}, When::Loading},
    {{"whichdb", "whichdb"}, {"dbm", "whichdb"}},
    {{"xmlrpclib", ""}, {"xmlrpc.client", ""}},
};

// The built-in classes that Python 2 kept in the module `exceptions`.
constexpr std::string_view kExceptions[] = {
    "ArithmeticError", "AssertionError", "AttributeError", "BaseException", "BufferError",
    "BytesWarning", "DeprecationWarning", "EOFError", "EnvironmentError", "Exception",
    "FloatingPointError", "FutureWarning", "GeneratorExit", "IOError", "ImportError",
    "ImportWarning", "IndentationError", "IndexError", "KeyError", "KeyboardInterrupt",
    "LookupError", "MemoryError", "NameError", "NotImplementedError", "OSError", "OverflowError",
    "PendingDeprecationWarning", "ReferenceError", "RuntimeError", "RuntimeWarning",
    "StopIteration", "SyntaxError", "SyntaxWarning", "SystemError", "SystemExit", "TabError",
    "TypeError", "UnboundLocalError", "UnicodeDecodeError", "UnicodeEncodeError", "UnicodeError",
    "UnicodeTranslateError", "UnicodeWarning", "UserWarning", "ValueError", "Warning",
    "ZeroDivisionError"};

// The subclasses of OSError that Python 2 lacks.
constexpr std::string_view kOsErrors[] = {
    "BrokenPipeError", "ChildProcessError", "ConnectionAbortedError", "ConnectionError",
    "ConnectionRefusedError", "ConnectionResetError", "FileExistsError", "FileNotFoundError",
    "InterruptedError", "IsADirectoryError", "NotADirectoryError", "PermissionError",
    "ProcessLookupError", "TimeoutError"};
// clang-format on

bool is_among(std::span<const std::string_view> names, std::string_view module, GlobalName name) {
  return name.module == module && std::ranges::find(names, name.name) != names.end();
}

GlobalName renamed(GlobalName name, When when) {
  const auto from = when == When::Loading ? &Renaming::python2 : &Renaming::python3;
  const auto to = when == When::Loading ? &Renaming::python3 : &Renaming::python2;
  GlobalName result = name;
  for (const Renaming& row : kRenamings) {
    if ((row.*from).module != name.module || (row.when != When::Always && row.when != when))
      continue;
    if ((row.*from).name == name.name) return row.*to;
    if ((row.*from).name.empty()) result.module = (row.*to).module;
  }
  return result;
}

}  // namespace

GlobalName to_python2(GlobalName name, Version python) {
  constexpr Version kTixRemovedIn{3, 13};
  if (name.module == "tkinter.tix" && python < kTixRemovedIn) return {"Tix", name.name};
  if (is_among(kExceptions, "builtins", name)) return {"exceptions", name.name};
  if (is_among(kOsErrors, "builtins", name)) return {"exceptions", "OSError"};
  return renamed(name, When::Saving);
}

GlobalName to_python3(GlobalName name) {
  if (is_among(kExceptions, "exceptions", name)) return {"builtins", name.name};
  // These are no names of Python's, but words that dill's unpickler looks for.
  if (name.module == "__builtin__" && (name.name == "__main__" || name.name == "NoneType"))
    return name;
  return renamed(name, When::Loading);
}

}  // namespace ptspec::pickle
