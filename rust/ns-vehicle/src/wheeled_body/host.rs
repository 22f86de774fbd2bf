//! Answers the questions of a vehicle's step from the physics engine and the game's scripts.

use ns_collision::{BodyId, BodyKind, NearBody, Nearby, Query};
use smallvec::SmallVec;

use super::{EngineBody, StepContext, VehicleScripts, WheeledBody};
use crate::{DynamicBody, Module, VehicleHost};

/// The [`VehicleHost`] of one step. It borrows the body's searches, and gives them back when dropped.
pub(super) struct StepHost<'a, B> {
    body: &'a WheeledBody<B>,
    scripts: Option<&'a dyn VehicleScripts>,
    context: StepContext<'a>,
    searches: Vec<Nearby>,
    /// How many of the searches this step has made.
    search_count: usize,
}

impl<'a, B> StepHost<'a, B> {
    pub fn new(
        body: &'a WheeledBody<B>,
        scripts: Option<&'a dyn VehicleScripts>,
        context: StepContext<'a>,
    ) -> Self {
        Self { body, scripts, context, searches: body.searches.take(), search_count: 0 }
    }
}

impl<B> Drop for StepHost<'_, B> {
    fn drop(&mut self) {
        self.body.searches.replace(std::mem::take(&mut self.searches));
    }
}

impl<B: EngineBody> VehicleHost for StepHost<'_, B> {
    fn chassis(&mut self) -> Option<DynamicBody> {
        self.body.read_chassis(self.scripts, self.context)
    }

    fn gather(&mut self, query: &Query) -> &mut Nearby {
        if self.search_count == self.searches.len() {
            self.searches.push(Nearby::default());
        }
        let nearby = &mut self.searches[self.search_count];
        self.search_count += 1;
        self.context.space.gather(&Query { tick: self.context.past_tick, ..*query }, nearby);

        // Wheels do not roll over a character: the chassis hits it, and throws it aside.
        let is_character = |body: &&NearBody| body.kind == BodyKind::Character;
        let characters: SmallVec<[BodyId; 8]> =
            nearby.bodies().filter(is_character).map(|body| body.id).collect();
        for id in characters {
            nearby.retain_shapes(id, |_| false);
        }
        nearby
    }

    fn last_gathered(&mut self) -> &mut Nearby {
        &mut self.searches[self.search_count - 1]
    }

    fn rigid_body(&mut self, id: BodyId) -> Option<DynamicBody> {
        self.context.space.rigid_body(id)
    }

    fn run_hooks(&mut self, delta: f32) {
        if let Some(scripts) = self.scripts {
            scripts.run_hooks(delta);
        }
    }

    fn run_module_script(&mut self, module: Module, delta: f32) -> bool {
        self.scripts.is_some_and(|scripts| scripts.run_module_script(module, delta))
    }
}
