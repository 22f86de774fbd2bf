//! Settings tables: each setting declared once.
