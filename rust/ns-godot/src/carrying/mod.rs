//! The class `NsCarrier`. The rules are in `ns_world::carrying`.

mod class;
mod node;
