CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    total INTEGER NOT NULL
);

CREATE TABLE wishlists (
    customer INTEGER NOT NULL,
    product TEXT NOT NULL
);
