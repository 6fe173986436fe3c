"""The functions of `import pimviz`, in modules that each import no more of the engine than they use."""
