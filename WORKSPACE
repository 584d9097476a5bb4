workspace(name = "tf_bertprep")

load("//:cc/tools/repositories.bzl", "googletest", "python_headers")

googletest(name = "googletest")

python_headers(name = "python_headers")
