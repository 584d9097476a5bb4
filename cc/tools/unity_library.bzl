"""A `cc_library` whose sources are compiled in the units of `units.bzl`."""

load("//:cc/tools/units.bzl", "group_into_units")

def unity_library(name, srcs, copts, hdrs = [], visibility = None, testonly = False, **others):
    labels = []
    for number, unit in enumerate(group_into_units(srcs).values()):
        labels.append("%s_unit_%d" % (name, number))
        native.cc_library(
            name = labels[-1],
            srcs = unit[:1],
            hdrs = hdrs,
            textual_hdrs = unit[1:],
            copts = copts + ["-include" + source for source in unit[1:]],
            testonly = testonly,
            # Units of one folder refer to each other, and ops and tests register themselves.
            alwayslink = True,
            **others
        )
    native.cc_library(name = name, deps = labels, visibility = visibility, testonly = testonly)
