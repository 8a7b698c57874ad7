# Rscript mistakes.R LIBRARY CASE... runs cases of programs/mistakes.c, and checks what they give.
# With no case, it lists them. With TORTURE set, each runs under gctorture().
arguments <- commandArgs(TRUE)
dyn.load(arguments[1])

fresh <- function() runif(1, 2, 2)
# What has survived two collections is freed only by a full one.
aged <- function(value) { force(value); gc(); gc(); value }

cases <- list(
  missing_protect = function() identical(.Call("missing_protect"), list("one", NULL, NULL)),
  two_allocating_arguments = function() identical(.Call("two_allocating_arguments"), pairlist(1, "two")),
  early_unprotect = function() identical(unname(unclass(.Call("early_unprotect"))), c(1, 2)),
  unpreserved_static = function() .Call("unpreserved_static") + length(paste(1:20)) + .Call("unpreserved_static") == 26,
  unpreserved_argument = function() {
    .Call("keep_handler", function() 7)
    length(paste(1:20)) + .Call("unpreserved_argument") == 27
  },
  small_data_pointer = function() identical(.Call("small_data_pointer", c(4L, 5L, 6L)), rep(5L, 5)),
  large_data_pointer = function() .Call("large_data_pointer") == 25001,
  static_data_pointer = function() .Call("static_data_pointer") + .Call("static_data_pointer") == 100,
  string_pointer =  function() .Call("string_pointer", 1234.25) == 7,
  detached_attribute = function() {
    named <- aged(structure(c(1, 2), names = paste0("name", 1:2)))
    identical(.Call("detached_attribute", named), list(c("name1", "name2")))
  },
  replaced_element = function() identical(.Call("replaced_element", aged(list(fresh() * 1:3))), list(c(2, 4, 6))),
  callback_result = function() .Call("callback_result", fresh) == 4,
  unprotected_call = function() identical(.Call("unprotected_call", function(x) deparse(sys.call()[[2]]), 3), "3"),
  across_install = function() identical(attributes(.Call("across_install", 1))[[1]], "furlong"),
  dead_result = function() identical(.Call("dead_result", fresh), as.numeric(1:7)),
  external_routine = function() identical(.External("external_routine", letters), list(letters)),
  many_arguments = function() identical(unlist(.Call("many_arguments", 1, 2, 3, 4, 5, 6, 7, 8, 9)), as.numeric(1:9)),
  missing_reprotect = function() identical(.Call("missing_reprotect")[1:40], 0:39),
  unpreserved_field = function() {
    parcel <- .Call("wrap_parcel", fresh() * 1:3)
    identical(.Call("open_parcel", parcel), c(2, 4, 6))
  },
  unscanned_array = function() identical(unlist(.Call("unscanned_array")), as.numeric(0:29)),
  released_translation = function() .Call("released_translation", iconv("caf\u00e9", "UTF-8", "latin1")) == 5,
  unprotected_environment = function() identical(.Call("unprotected_environment")$name, "value"),
  computed_attribute = function() identical(.Call("computed_attribute", data.frame(a = 1:5)), list(1:5)),
  removed_binding = function() {
    names <- aged(list2env(list(name = fresh() * 1:3)))
    identical(.Call("removed_binding", names), list(c(2, 4, 6)))
  },
  unpreserved_old_value = function() {
    .Call("keep_table", aged(fresh() * 1:3))
    .Call("unpreserved_old_value") == 3
  }
)

if (length(arguments) == 1) cat(names(cases), sep = "\n")
for (name in arguments[-1]) {
  gctorture(nzchar(Sys.getenv("TORTURE")))
  passed <- cases[[name]]()
  gctorture(FALSE)
  stopifnot(passed)
  cat(name, "passed\n")
}
