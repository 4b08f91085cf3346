# Usage: Rscript ranger.R TRAIN.csv TEST.csv RISKS.txt RULE TREES ROUNDS
# Prints the median seconds of a fit, and writes a risk for each test row.
args <- commandArgs(trailingOnly = TRUE)
train <- read.csv(args[1])
x <- train[, -(1:2)]
y <- survival::Surv(train$time, train$event)
invisible(loadNamespace("ranger"))
seconds <- c()
for (round in seq_len(as.integer(args[6]))) {
  # A grid of times as fine as Trodden's. With every distinct time, ranger is far slower.
  seconds[round] <- system.time(
    forest <- ranger::ranger(
      x = x, y = y, num.trees = as.integer(args[5]), min.bucket = 15, splitrule = args[4],
      time.interest = 256, num.threads = parallel::detectCores(), seed = 0, verbose = FALSE
    )
  )[["elapsed"]]
}
write(rowSums(predict(forest, read.csv(args[2])[, -(1:2)])$chf), args[3], ncolumns = 1)
cat(median(seconds))
