//! Stands in for a physics engine. A kind of thing that needs one adds its work to these lists.

use std::cell::RefCell;
use std::rc::Rc;

use ns_world::{Engine, TickStage};

type Work = RefCell<Vec<Box<dyn Fn()>>>;

#[derive(Default)]
pub struct Physics {
    /// Runs before the world's tick. It moves the nodes of rigid bodies to those bodies.
    pub before_tick: Work,
    /// Runs just before the entities are stepped. It copies bodies into a collision scene.
    pub before_steps: Work,
    /// Runs just before the reliable messages are sent. It queues them.
    pub publishers: Work,
    /// Runs after the world's tick. It moves the rigid bodies.
    pub integrators: Work,
}

impl Physics {
    pub(super) fn begin_tick(&self) {
        for begin in self.before_tick.borrow().iter() {
            begin();
        }
    }

    pub(super) fn publish(&self) {
        for publish in self.publishers.borrow().iter() {
            publish();
        }
    }

    pub(super) fn step(&self) {
        for integrate in self.integrators.borrow().iter() {
            integrate();
        }
    }
}

/// There are no tweens here, and no engine that would solve a character's contacts a second time.
pub(super) struct TestPhysicsEngine(pub Rc<Physics>);

impl ns_world::Threads for TestPhysicsEngine {
    fn start(&self, task: ns_world::ThreadTask, _max_count: usize) {
        std::thread::spawn(move || task());
    }
}

impl Engine for TestPhysicsEngine {
    fn request_stage(&self, stage: TickStage, _delta: f32) {
        unreachable!("{stage:?} is needed only with tweens or solved contacts");
    }

    fn has_running_tweens(&self) -> bool {
        false
    }

    fn with_updated_scene(&self, steps: &mut dyn FnMut()) {
        self.update_moved_bodies();
        steps();
    }

    fn update_moved_bodies(&self) {
        for update in self.0.before_steps.borrow().iter() {
            update();
        }
    }

    fn has_solved_contacts(&self) -> bool {
        false
    }

    fn disable_solved_contacts(&self) {}

    fn restore_solved_contacts(&self) {}

    fn report_solved_contacts(&self) {}
}
