# Rscript workloads.R PACKAGE [fork] runs a second or two of correct work on one of Debian's packages.
# With TORTURE=SECONDS it runs under gctorture(), and is killed after that much processor time. Before each round it prints
# the least that the whole would take, should it be killed in that round.
arguments <- commandArgs(TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))

record <- function(i) list(id = i, name = paste0("item ", i), tags = as.list(letters[1:(i %% 5 + 2)]), size = i / 4)
table_of <- function(i, rows) data.frame(group = paste0("g", (1:rows + i) %% 7), value = 1:rows + i)

workloads <- list(
  yaml = list(25000, function(i) yaml.load(as.yaml(record(i)))$name == record(i)$name),
  jsonlite = list(3200, function(i) fromJSON(toJSON(table_of(i, 10)))$value[10] == 10 + i),
  digest = list(60000, function(i) nchar(digest(record(i), algo = c("md5", "sha1", "xxhash64")[i %% 3 + 1])) >= 16),
  stringi = list(80000, function(i) {
    words <- stri_split_regex(stri_trans_toupper(paste("one two", i, "four")), "\\s+")[[1]]
    stri_join(stri_sort(stri_reverse(words)), collapse = "") != ""
  }),
  xml2 = list(12000, function(i) {
    page <- read_xml(paste0("<list>", paste0("<item n='", 1:8, "'>", i, "</item>", collapse = ""), "</list>"))
    sum(as.integer(xml_attr(xml_find_all(page, "//item"), "n"))) == 36
  }),
  vctrs = list(4800, function(i) {
    both <- vec_rbind(table_of(i, 10), table_of(i + 1, 10))
    vec_size(vec_unique(vec_slice(both, vec_order(both$value))$group)) == 7
  }),
  RSQLite = list(180, function(i) {
    database <- dbConnect(SQLite(), ":memory:")
    on.exit(dbDisconnect(database))
    dbWriteTable(database, "items", table_of(i, 50))
    dbGetQuery(database, "select count(*) as n from items where value > ?", params = list(i))$n == 50
  }),
  # Its sorting and grouping run on OpenMP's threads.
  data.table = list(480, function(i) {
    setDTthreads(2)
    rows <- as.data.table(table_of(i, 3000))
    setkey(rows, group)
    sum(fread(text = "group,weight\ng1,2\ng2,3")[rows[, .N, by = group], on = "group"]$N) == 3000
  })
)
rounds <- workloads[[arguments[1]]][[1]]
run <- function(i) stopifnot(workloads[[arguments[1]]][[2]](i))

torture <- as.numeric(Sys.getenv("TORTURE", "0"))
if (torture > 0) {
  for (i in 1:3) run(i)  # loading and compiling are not charged to it
  # R looks at its own time limits too seldom under gctorture().
  used <- sum(proc.time()[1:2])
  limit <- ceiling(used + torture)
  stopifnot(system2("prlimit", c("--core=0", paste0("--cpu=", limit), paste0("--pid=", Sys.getpid()))) == 0)
  for (i in 1:rounds) {
    cat((limit - used) * rounds / i, "\n")
    flush(stdout())
    gctorture(TRUE)
    run(i)
    gctorture(FALSE)
  }
} else if (identical(arguments[2], "fork")) {
  in_child <- function(part) { for (i in 1:(rounds / 20)) run(i + part); TRUE }
  stopifnot(identical(parallel::mclapply(1:2, in_child, mc.cores = 2), list(TRUE, TRUE)))
} else {
  for (i in 1:rounds) run(i)
}
