/* Routines that each make one mistake, or with CORRECTED none. With UNREGISTERED, R finds them by name. */
#include <R_ext/RS.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <dlfcn.h>
#include <string.h>

#ifdef CORRECTED
#define NEEDED(value) PROTECT(value)
#define UNPROTECT_NEEDED(count) UNPROTECT(count)
#define PRESERVE_NEEDED(value) R_PreserveObject(value)
#else
#define NEEDED(value) (value)
#define UNPROTECT_NEEDED(count) ((void)0)
#define PRESERVE_NEEDED(value) ((void)(value))
#endif

static SEXP counting_to(int length) {
  SEXP numbers = allocVector(REALSXP, length);
  for (int i = 0; i < length; ++i) REAL(numbers)[i] = i + 1;
  return numbers;
}

SEXP missing_protect(void) {
  SEXP result = NEEDED(allocVector(VECSXP, 3));
  SEXP word = mkString("one");
  SET_VECTOR_ELT(result, 0, word);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP two_allocating_arguments(void) {
  SEXP result = list2(NEEDED(ScalarReal(1)), NEEDED(mkString("two")));
  UNPROTECT_NEEDED(2);
  return result;
}

SEXP early_unprotect(void) {
  SEXP result = PROTECT(counting_to(2));
  SEXP names = PROTECT(allocVector(STRSXP, 2));
  SET_STRING_ELT(names, 0, mkChar("first of two"));
  SET_STRING_ELT(names, 1, mkChar("second of two"));
  setAttrib(result, R_NamesSymbol, names);
  UNPROTECT(2);
  (void)NEEDED(result);
  SEXP class = PROTECT(allocVector(STRSXP, 1));
  SET_STRING_ELT(class, 0, mkChar("pair"));
  setAttrib(result, R_ClassSymbol, class);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

static SEXP cached_default;

SEXP unpreserved_static(void) {
  if (!cached_default) PRESERVE_NEEDED(cached_default = counting_to(3));
  return ScalarReal(REAL(cached_default)[2]);
}

static SEXP kept_handler;

SEXP keep_handler(SEXP handler) {
  PRESERVE_NEEDED(kept_handler = handler);
  return R_NilValue;
}

SEXP unpreserved_argument(void) {
  SEXP result = eval(PROTECT(lang1(kept_handler)), R_GlobalEnv);
  UNPROTECT(1);
  return result;
}

SEXP small_data_pointer(SEXP integers) {
  const double* numbers = REAL(NEEDED(coerceVector(integers, REALSXP)));
  SEXP result = allocVector(INTSXP, 5);
  for (int i = 0; i < 5; ++i) INTEGER(result)[i] = (int)numbers[1];
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP large_data_pointer(void) {
  enum { COUNT = 50000 };
  const double* numbers = REAL(NEEDED(counting_to(COUNT)));
  SEXP result = allocVector(REALSXP, 1);
  REAL(result)[0] = numbers[COUNT / 2];
  UNPROTECT_NEEDED(1);
  return result;
}

static const double* cached_numbers;

SEXP static_data_pointer(void) {
  if (!cached_numbers) {
    SEXP numbers = counting_to(100);
    PRESERVE_NEEDED(numbers);
    cached_numbers = REAL(numbers);
  }
  return ScalarReal(cached_numbers[49]);
}

SEXP string_pointer(SEXP number) {
  const char* text = CHAR(NEEDED(asChar(number)));
  SEXP result = allocVector(INTSXP, 1);
  INTEGER(result)[0] = (int)strlen(text);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP detached_attribute(SEXP vector) {
  SEXP names = NEEDED(getAttrib(vector, R_NamesSymbol));
  setAttrib(vector, R_NamesSymbol, R_NilValue);
  SEXP result = PROTECT(allocVector(VECSXP, 1));
  SET_VECTOR_ELT(result, 0, names);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP replaced_element(SEXP list) {
  SEXP former = NEEDED(VECTOR_ELT(list, 0));
  SET_VECTOR_ELT(list, 0, R_NilValue);
  SEXP result = PROTECT(allocVector(VECSXP, 1));
  SET_VECTOR_ELT(result, 0, former);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP callback_result(SEXP callback) {
  SEXP call = PROTECT(lang1(callback));
  SEXP first = NEEDED(eval(call, R_GlobalEnv));
  SEXP second = eval(call, R_GlobalEnv);
  const double sum = REAL(first)[0] + REAL(second)[0];
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return ScalarReal(sum);
}

SEXP unprotected_call(SEXP callback, SEXP argument) {
  SEXP result = eval(NEEDED(lang2(callback, argument)), R_GlobalEnv);
  UNPROTECT_NEEDED(1);
  return result;
}

/* Only a name that R has never met makes `install` allocate. */
SEXP across_install(SEXP vector) {
  SEXP result = PROTECT(duplicate(vector));
  SEXP unit = NEEDED(mkString("furlong"));
  setAttrib(result, install("a name that is new to R"), unit);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP dead_result(SEXP callback) {
  SEXP call = PROTECT(lang1(callback));
  SEXP result = NEEDED(counting_to(7));
  eval(call, R_GlobalEnv);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP external_routine(SEXP arguments) {
  SEXP copy = NEEDED(duplicate(CADR(arguments)));
  SEXP result = allocVector(VECSXP, 1);
  SET_VECTOR_ELT(result, 0, copy);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP many_arguments(SEXP a, SEXP b, SEXP c, SEXP d, SEXP e, SEXP f, SEXP g, SEXP h, SEXP i) {
  SEXP last = NEEDED(list3(g, h, i));
  SEXP result = listAppend(list6(a, b, c, d, e, f), last);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP missing_reprotect(void) {
  PROTECT_INDEX index;
  SEXP numbers = allocVector(INTSXP, 1);
  PROTECT_WITH_INDEX(numbers, &index);
  for (int i = 0; i < 40; ++i) {
    if (i == length(numbers)) {
      numbers = lengthgets(numbers, 2 * i);
#ifdef CORRECTED
      REPROTECT(numbers, index);
#endif
    }
    const int number = asInteger(ScalarReal(i));
    INTEGER(numbers)[i] = number;
  }
  UNPROTECT(1);
  return numbers;
}

typedef struct Parcel {
  long weight;
  SEXP content;
} Parcel;

SEXP wrap_parcel(SEXP content) {
  Parcel* parcel = R_Calloc(1, Parcel);
  PRESERVE_NEEDED(parcel->content = content);
  return R_MakeExternalPtr(parcel, R_NilValue, R_NilValue);
}

SEXP open_parcel(SEXP pointer) { return ((Parcel*)R_ExternalPtrAddr(pointer))->content; }

SEXP unscanned_array(void) {
  enum { COUNT = 30 };
  SEXP* parts = (SEXP*)R_alloc(COUNT, sizeof *parts);
  for (int i = 0; i < COUNT; ++i) parts[i] = NEEDED(ScalarReal(i));
  SEXP result = allocVector(VECSXP, COUNT);
  for (int i = 0; i < COUNT; ++i) SET_VECTOR_ELT(result, i, parts[i]);
  UNPROTECT_NEEDED(COUNT);
  return result;
}

/* A translation lasts only until `vmaxset`. */
SEXP released_translation(SEXP strings) {
  const void* mark = vmaxget();
  const char* text = translateCharUTF8(STRING_ELT(strings, 0));
#ifndef CORRECTED
  vmaxset(mark);
#endif
  SEXP result = allocVector(INTSXP, 1);
  INTEGER(result)[0] = (int)strlen(text);
  vmaxset(mark);
  return result;
}

SEXP unprotected_environment(void) {
  SEXP names = NEEDED(R_NewEnv(R_EmptyEnv, FALSE, 0));
  defineVar(R_NameSymbol, PROTECT(mkString("value")), names);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return names;
}

/* Row names are stored in a short form, so to fetch them makes a new vector. */
SEXP computed_attribute(SEXP table) {
  SEXP rows = NEEDED(getAttrib(table, R_RowNamesSymbol));
  SEXP result = PROTECT(allocVector(VECSXP, 1));
  SET_VECTOR_ELT(result, 0, rows);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

SEXP removed_binding(SEXP names) {
  SEXP former = NEEDED(eval(R_NameSymbol, names));
  defineVar(R_NameSymbol, R_NilValue, names);
  SEXP result = PROTECT(allocVector(VECSXP, 1));
  SET_VECTOR_ELT(result, 0, former);
  UNPROTECT(1);
  UNPROTECT_NEEDED(1);
  return result;
}

static SEXP kept_table;

SEXP keep_table(SEXP table) {
  PRESERVE_NEEDED(kept_table = table);
  return R_NilValue;
}

SEXP unpreserved_old_value(void) { return ScalarInteger(length(kept_table)); }

/* No mistake: nothing reads the vector again. Newer headers do not declare the function. */
SEXP overstate_length(void) {
  void (*set_length)(SEXP, R_xlen_t) = (void (*)(SEXP, R_xlen_t))dlsym(RTLD_DEFAULT, "SETLENGTH");
  SEXP dropped = allocVector(INTSXP, 50);
  if (set_length) set_length(dropped, 50000);
  return mkString("done");
}

/* For .C, whose arguments are no values. */
void double_it(double* number) { *number *= 2; }

#ifndef UNREGISTERED
#define ROUTINE(name, arguments) {#name, (DL_FUNC)(void (*)(void))(name), arguments}

void R_init_mistakes(DllInfo* library) {
  static const R_CallMethodDef for_call[] = {
      ROUTINE(missing_protect, 0),      ROUTINE(two_allocating_arguments, 0),
      ROUTINE(early_unprotect, 0),      ROUTINE(unpreserved_static, 0),
      ROUTINE(keep_handler, 1),         ROUTINE(unpreserved_argument, 0),
      ROUTINE(small_data_pointer, 1),   ROUTINE(large_data_pointer, 0),
      ROUTINE(static_data_pointer, 0),  ROUTINE(string_pointer, 1),
      ROUTINE(detached_attribute, 1),   ROUTINE(replaced_element, 1),
      ROUTINE(callback_result, 1),      ROUTINE(unprotected_call, 2),
      ROUTINE(across_install, 1),       ROUTINE(dead_result, 1),
      ROUTINE(missing_reprotect, 0),    ROUTINE(wrap_parcel, 1),
      ROUTINE(open_parcel, 1),          ROUTINE(unscanned_array, 0),
      ROUTINE(released_translation, 1), ROUTINE(unprotected_environment, 0),
      ROUTINE(computed_attribute, 1),   ROUTINE(removed_binding, 1),
      ROUTINE(keep_table, 1),           ROUTINE(unpreserved_old_value, 0),
      ROUTINE(many_arguments, 9),       {NULL, NULL, 0}};
  static const R_ExternalMethodDef for_external[] = {ROUTINE(external_routine, 1), {NULL, NULL, 0}};
  R_registerRoutines(library, NULL, for_call, NULL, for_external);
}
#endif
