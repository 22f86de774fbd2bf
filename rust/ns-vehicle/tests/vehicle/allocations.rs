//! The heap allocations of a vehicle's step.

use ns_vehicle::Controls;

use crate::bench::{Bench, RATES, axles};

#[test]
fn a_steady_tick_allocates_nothing() {
    let lorry =
        |rate| Bench::stock(rate).with(|lorry| lorry.wheels = axles(&[-3.0, -1.5, 1.5, 3.0]));
    for mut bench in
        RATES.into_iter().flat_map(|rate| [Bench::stock(rate), Bench::bike(rate), lorry(rate)])
    {
        let mut lap = || {
            for controls in [
                Controls { throttle: 1.0, ..Controls::default() },
                Controls { throttle: 0.5, steer: 0.7, ..Controls::default() },
                Controls { handbrake: 1.0, ..Controls::default() },
            ] {
                *bench.input() = controls;
                bench.run(5.0);
                bench.events.clear();
            }
            bench.allocations
        };
        assert_eq!(lap(), lap(), "the second lap adds none");
    }
}
