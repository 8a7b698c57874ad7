// Calls a module's functions in the sandbox, and notes the functions and kinds that the calls bring to light.
//
// The scripts answer with these marks, beside `error`:
//
//   @@ probe                 a call begins
//   @@ gave TYPE TYPE        it returned. A TYPE is a kind of the language's, or "KIND:CLASS".
//   @@ key NAME              it read this field of a spy
//   @@ member SORT NAME      a value has a function, method, own_function, operator or table of that name.
//                            The operator `gc` is a finalizer.
//   @@ file PATH             a module was loaded from here
#pragma once

#include <string>
#include <vector>

#include "fuzz/programs/language.h"
#include "fuzz/programs/program_source.h"
#include "fuzz/programs/survey/module_facts.h"

namespace coalmine {

struct Probe {
  std::vector<Node> operands;

  bool worked = false;
  bool ended = false;  // it worked, or gave an error
  std::string error;   // its gist
  std::size_t blamed = SIZE_MAX;
  std::vector<std::string> keys;
};

class Prober {
 public:
  // Lists the functions of the language's modules. Throws UsageError if one has none.
  Prober(Language language, const SourceOptions& options);

  // Fills in how each call went.
  void probe(FunctionFacts& function, std::vector<Probe>& probes);
  // Notes a call that worked. Gives the kind of its result, if that is one of the module's.
  std::string note_success(FunctionFacts& function, const std::vector<Node>& operands,
                           std::string_view types);

  // A hole for each kind that there is a sample of.
  std::vector<Node> samples() const;
  // The marks that the statements print, without their "@@ ".
  std::vector<std::string> marks_of(std::vector<Node> statements);
  FunctionFacts* find(const std::string& title);
  bool has_time() const { return seconds_used_ < options_.survey_seconds; }

  ModuleFacts facts;
  std::vector<std::string> words;  // that may be options, keys or input

 private:
  Node without_holes(Node tree) const;
  std::string member_spelling(const std::string& sort, const std::string& name) const;
  std::string access_to(const std::string& sort, const std::string& name) const;
  FunctionFacts* add_function(FunctionFacts function);
  void list_table(const std::string& title, const std::string& spelling, int depth);
  void list_members(const std::string& kind);
  std::string note_result(FunctionFacts& function, const std::vector<Node>& operands, std::string_view type);
  void note_in_variant(const FunctionFacts& function, const std::string& sort,
                       const std::vector<Node>& operands, std::string_view type);

  Language language_;  // in which every function that is found takes anything
  const SourceOptions& options_;
  double seconds_used_ = 0;
  std::map<std::string, FunctionFacts*> by_title_;
};

}  // namespace coalmine
