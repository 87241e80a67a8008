CREATE TABLE vouchers (
    code TEXT PRIMARY KEY,
    cents INTEGER NOT NULL
);
