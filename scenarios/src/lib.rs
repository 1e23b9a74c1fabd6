//! The scenario file format of applyrace, and its built-in library.
