//! Shapes, contacts and casts.
