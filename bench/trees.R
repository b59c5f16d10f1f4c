# Usage: Rscript trees.R C5.0|rpart TABLE.csv KINDS
# The last column is the class, and KINDS has a letter for each column: c for categories, n for
# numbers. Prints the share of rows right, with row i in fold i % 5, and the mean number of leaves.
arguments <- commandArgs(trailingOnly = TRUE)
kinds <- c(c = "factor", n = "numeric")[strsplit(arguments[3], "")[[1]]]
rows <- read.csv(arguments[2], colClasses = unname(kinds), na.strings = "")
names(rows)[ncol(rows)] <- "y"

fit_c50 <- function(train, test) {
  model <- C50::C5.0(train[, -ncol(train)], train$y)
  list(predicted = predict(model, test), n_leaves = model$size)
}

fit_rpart <- function(train, test) {
  model <- rpart::rpart(y ~ ., train, method = "class", cp = 0, minsplit = 4, minbucket = 2, xval = 10)
  model <- rpart::prune(model, cp = model$cptable[which.min(model$cptable[, "xerror"]), "CP"])
  list(predicted = predict(model, test, type = "class"), n_leaves = sum(model$frame$var == "<leaf>"))
}

set.seed(0)
fit <- if (arguments[1] == "rpart") fit_rpart else fit_c50
folds <- (seq_len(nrow(rows)) - 1) %% 5
results <- sapply(0:4, function(fold) {
  test <- rows[folds == fold, ]
  result <- fit(rows[folds != fold, ], test)
  c(sum(as.character(result$predicted) == as.character(test$y)), result$n_leaves)
})
cat(sum(results[1, ]) / nrow(rows), mean(results[2, ]), "\n")
