"""One module for each part of the site. Handlers read views and call commands; they hold no business rule."""
