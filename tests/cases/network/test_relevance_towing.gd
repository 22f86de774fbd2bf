extends TrafficTest
## A vehicle and what it tows are relevant together. Client 1 is the watcher.

const TRUCK := preload("res://addons/ns_gameplay/vehicles/truck.tscn")

var _scenes: Array
var _trucks: Array
var _trailers: Array


func _truck_with_plain_trailer() -> Node:
	var scene := TRUCK.instantiate()
	scene.get_node("Trailer/NsNetworkBody").free()
	return scene


func _start(build: Callable = TRUCK.instantiate):
	await serve_road(1)
	_scenes = everywhere("Rig", build)
	_trucks = _scenes.map(func(it): return it.get_node("Truck"))
	_trailers = _scenes.map(func(it): return it.get_node("Trailer"))
	everywhere("Watcher", player.bind(1, Vector3(-10, 0, 0)))
	await settle()


## Puts the truck `ahead` of the watcher, facing away, so that its trailer is 8 m nearer.
func _move_truck(ahead: float):
	_trucks[0].teleport(Transform3D(Basis(), Vector3(-10, 0, -ahead)))
	await seconds(1.5)


func _check_shown():
	for copies in [_trucks, _trailers]:
		check(copies[1].visible, copies[1].name)
		check_near(copies[1].global_position, copies[0].global_position, 0.05, copies[1].name)


## Moves the truck, and checks that the watcher neither sees nor learns of it.
func _check_hidden_while_moving(ahead: float):
	await seconds(0.5)
	var before := [_trucks[1].global_position, _trailers[1].global_position]
	await _move_truck(ahead)
	check_eq([_trucks[1].visible, _trailers[1].visible], [false, false])
	check_eq([_trucks[1].global_position, _trailers[1].global_position], before)


func _judge_by_distance(build: Callable):
	await _start(build)
	network(0).relevance_distance = 50.0
	await _move_truck(100.0)
	await _check_hidden_while_moving(61.0)
	await _move_truck(56.0)
	check(_trailers[0].global_position.z > -50.0, "only the trailer is near")
	_check_shown()
	await _move_truck(61.0)
	_check_shown()


func test_a_near_trailer_shows_its_far_truck():
	await _judge_by_distance(TRUCK.instantiate)


func test_a_near_trailer_with_no_network_body_does_too():
	await _judge_by_distance(_truck_with_plain_trailer)


func _judge_by_filter(build: Callable):
	await _start(build)
	for hidden in [_trucks[0], _trailers[0]]:
		network(0).visibility_filter = func(_peer, node): return node != hidden
		await _check_hidden_while_moving(20.0 - _trucks[0].global_position.z)
		network(0).visibility_filter = Callable()
		await seconds(1.0)
		_check_shown()


func test_a_filter_that_hides_the_truck_or_the_trailer_hides_both():
	await _judge_by_filter(TRUCK.instantiate)


func test_the_filter_is_asked_about_a_trailer_with_no_network_body():
	await _judge_by_filter(_truck_with_plain_trailer)


func test_a_synchronizer_that_hides_the_trailer_hides_both():
	await _start()
	var synchronizer := MultiplayerSynchronizer.new()
	synchronizer.replication_config = SceneReplicationConfig.new()
	synchronizer.public_visibility = false
	_trailers[0].add_child(synchronizer)
	await _check_hidden_while_moving(20.0)


func test_the_driver_gets_a_trailer_that_the_filter_hides():
	await _start()
	_trucks[0].controller_peer = id(1)
	network(0).visibility_filter = func(_peer, _node): return false
	await _move_truck(20.0)
	_check_shown()


func test_an_unhitched_trailer_is_judged_alone():
	await _start()
	network(0).visibility_filter = func(_peer, node): return node != _trucks[0]
	await _check_hidden_while_moving(20.0)
	for scene in _scenes:
		scene.get_node("Hitch").free()
	await seconds(3.0)
	check_eq([_trucks[1].visible, _trailers[1].visible], [false, true])
	check_near(_trailers[1].global_position, _trailers[0].global_position, 0.05)


func test_an_unhitched_trailer_is_hidden_with_its_wheels():
	await _start()
	for scene in _scenes:
		scene.get_node("Hitch").free()
	var tire: Node3D = _trucks[1].get_node("TrailerLeft/Tire")
	network(0).visibility_filter = func(_peer, node): return node != _trailers[0]
	await seconds(1.0)
	check_eq([_trucks[1].visible, _trailers[1].visible, tire.visible], [true, false, false])
	network(0).visibility_filter = Callable()
	await seconds(1.0)
	check(tire.is_visible_in_tree())
