//! Describes how a predicted state differs from the server's.

/// The first field in which two states differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The field's name, for the game's author.
    pub field: String,
    /// The size of the difference, in the field's own unit. It is 1 for a field that has no size.
    pub amount: f32,
}

impl Difference {
    /// A difference, if `amount` is more than `tolerance`.
    pub fn above(field: &str, amount: f32, tolerance: f32) -> Option<Self> {
        (amount.is_nan() || amount > tolerance).then(|| Self { field: field.to_owned(), amount })
    }

    /// A difference in a field that has no size, unless the field `is_same`.
    pub fn unless(field: &str, is_same: bool) -> Option<Self> {
        Self::above(field, f32::from(!is_same), 0.0)
    }
}
