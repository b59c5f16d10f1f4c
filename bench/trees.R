# Usage: Rscript trees.R C5.0|rpart TABLE.csv KINDS score|time
# The last column is the target, and KINDS has a letter for each column: c for categories, n for
# numbers. "score" prints the share of rows right, or R squared, with row i in fold i % 5, and the
# mean number of leaves. "time" prints the median seconds of a fit on all rows.
arguments <- commandArgs(trailingOnly = TRUE)
kinds <- c(c = "factor", n = "numeric")[strsplit(arguments[3], "")[[1]]]
rows <- read.csv(arguments[2], colClasses = unname(kinds), na.strings = "")
names(rows)[ncol(rows)] <- "y"
is_timed <- arguments[4] == "time"

fit_c50 <- function(train) C50::C5.0(train[, -ncol(train)], train$y)

fit_rpart <- function(train) {
  folds <- if (is_timed || !is.factor(rows$y)) 5 else 10
  model <- if (is.factor(rows$y)) {
    rpart::rpart(y ~ ., train, method = "class", cp = 0, minsplit = 4, minbucket = 2, xval = folds)
  } else {
    rpart::rpart(y ~ ., train, cp = 1e-5, minsplit = 10, minbucket = 5, xval = folds)
  }
  rpart::prune(model, cp = model$cptable[which.min(model$cptable[, "xerror"]), "CP"])
}

set.seed(0)
fit <- if (arguments[1] == "rpart") fit_rpart else fit_c50
if (is_timed) {
  invisible(fit(head(rows, 1000))) # which loads the package
  seconds <- c()
  while (sum(seconds) < 1) {
    start <- Sys.time()
    fit(rows)
    seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  cat(median(seconds), "\n")
  quit()
}
folds <- (seq_len(nrow(rows)) - 1) %% 5
results <- sapply(0:4, function(fold) {
  test <- rows[folds == fold, ]
  model <- fit(rows[folds != fold, ])
  score <- if (is.factor(rows$y)) {
    sum(as.character(predict(model, test, type = "class")) == as.character(test$y)) / nrow(rows)
  } else {
    1 / 5 - sum((predict(model, test) - test$y)^2) / sum((rows$y - mean(rows$y))^2)
  }
  c(score, if (arguments[1] == "rpart") sum(model$frame$var == "<leaf>") else model$size)
})
cat(sum(results[1, ]), mean(results[2, ]), "\n")
