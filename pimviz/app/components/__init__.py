"""Browser components: plain JavaScript modules in web/, and the Python that mounts them."""
