"""Compiles several sources as one unit. docs/architecture.md says why."""

def cc_unit(name, srcs, copts, **others):
    native.cc_library(
        name = name,
        srcs = srcs[:1],
        textual_hdrs = srcs[1:],
        copts = copts + ["-include" + source for source in srcs[1:]],
        **others
    )
