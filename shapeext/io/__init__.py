"""Images, annotations and exports: the one place where files enter and leave."""
