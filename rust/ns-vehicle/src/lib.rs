//! Suspension, tyres, powertrain and chassis.
