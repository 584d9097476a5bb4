workspace(name = "tf_bertprep")

load("//:cc/tools/repositories.bzl", "googletest", "python_headers", "tensorflow_wheel")

googletest(name = "googletest")

python_headers(name = "python_headers")

tensorflow_wheel(name = "tensorflow_wheel")
