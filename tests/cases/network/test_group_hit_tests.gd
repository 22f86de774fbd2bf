extends GroupTest
## Rewound rays at bodies that the shooter predicts or extrapolates, and so shows ahead of its view
## tick.

## How long a shot takes to reach the server, in ticks.
const SHOT_DELAY := 5


## Has the first client shoot several times at the point `height` above its copy of a target.
## `start` is how far the ray starts from that point. It measures how far each hit is from the aim,
## along the target's way, which is Z.
func _shoot(shooters: Array, targets: Array, height: float, start: Vector3):
	for shot in 12:
		await frames(1)
		var shown: Transform3D = targets[1].global_transform
		var aim := shown.origin + Vector3.UP * height
		var view_tick := network(1).get_view_tick()
		await ticks(SHOT_DELAY)
		var ray := PhysicsRayQueryParameters3D.create(aim + start, aim)
		var server := network(0)
		check_eq(server.intersect_ray_at(view_tick, ray, 1), {}, "it is not shown at the view tick")
		var hit := server.intersect_ray_at(view_tick, ray, id(1))
		if check_eq(hit.get("collider"), targets[0]):
			measure("error", _error_of(hit, aim, targets[0]))

		# A ray that starts at the shooter needs no peer.
		ray.from = shooters[0].global_position
		ray.from.y = aim.y
		ray.exclude = [shooters[0].get_rid()]
		check_eq(server.intersect_ray_at(view_tick, ray).get("collider"), targets[0])


## A ray from behind meets a car's flat back, and the normal of a capsule leans as the ray is off.
func _error_of(hit: Dictionary, aim: Vector3, target: Node3D) -> float:
	if target is KCC:
		return absf(hit.normal.z) * RADIUS
	return absf(hit.position.z - aim.z - 2.0)


func _shoot_a_car():
	await serve_road()
	var own := everywhere("Own", car.bind(1, Vector3(0, 0, 7)))
	var other := everywhere("Other", car.bind(2))
	await settle()
	for copies in [own, other]:
		Garage.launch(copies[0], 25.0)
	await seconds(3.0)
	await _shoot(own, other, 0.0, Vector3.BACK * 4.5)


func test_a_shot_hits_a_predicted_car_where_it_was_drawn():
	await run_on_each_seed(_shoot_a_car)
	check_always("error", 0.05)


func _shoot_a_player():
	await serve_road()
	var own := everywhere("Own", pedestrian.bind(1, Vector3(1.2, 0, 0)))
	var other := everywhere("Other", pedestrian.bind(2))
	await settle()
	own[1].set_input_direction(Vector3.FORWARD)
	other[2].set_input_direction(Vector3.FORWARD)
	await seconds(3.0)
	await _shoot(own, other, 0.9, Vector3.RIGHT * 0.7)


func test_a_shot_hits_a_predicted_player_where_it_was_drawn():
	await run_on_each_seed(_shoot_a_player)
	check_always("error", 0.02)


func _shoot_a_train():
	await serve_road(1)
	var build := func():
		var train := AnimatableBody3D.new()
		train.position = Vector3(0, 1.1, -20)
		train.sync_to_physics = false
		train.add_child(Level.collider(Vector3(2, 2, 4)))
		train.add_child(NsNetworkBody.new(), true)
		train.get_child(1).timing = NsNetworkBody.TIMING_EXTRAPOLATE
		return train
	var trains := everywhere("Train", build)
	var own := everywhere("Own", pedestrian.bind(1))
	await settle()
	var motion := trains[0].create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS) as Tween
	motion.tween_property(trains[0], "position:z", -120.0, 10.0)
	await seconds(3.0)
	await _shoot(own, trains, 0.0, Vector3.BACK * 4.0)


func test_a_shot_hits_an_extrapolated_body_where_it_was_drawn():
	await run_on_each_seed(_shoot_a_train)
	check_always("error", 0.05)
