extends "rig.gd"
## A level with a player and something to sit in, and checks that every record of a seat agrees.

const SEAT := preload("res://addons/ns_gameplay/prefabs/driver_seat.tscn")
## From here a player reaches the car's tail.
const BEHIND := Vector3(0, 0, 3.2)
const FAR_AWAY := Vector3(30, 0, 0)
const VEHICLES := "res://addons/ns_gameplay/vehicles/%s.tscn"
const ON_ITS_SIDE := Basis(Vector3.BACK, PI / 2)
const ON_ITS_ROOF := Basis(Vector3.BACK, PI)

var level: Node3D
var car: NsVehicle
var seat: NsDriverSeat
var pawn: NsPlayer


## Replaces the level with a fresh one, in which the player stands behind the car.
func build(parent: Node = self, ground: Node = Level.ground()):
	if is_instance_valid(level):
		level.free()
	level = place(parent, "Level", Node3D.new)
	place(level, "Ground", func(): return ground)
	car = place(level, "Car", make.bind(CAR))
	seat = car.get_node("DriverSeat")
	pawn = place(level, "Player", make.bind(FIRST_PERSON, BEHIND))
	await ticks(3)


func board():
	var run := pawn.interaction.interact(seat)
	check(run.succeeded, run.message)
	await ticks(2)


func build_and_board():
	await build()
	await board()


## Starts a game in which the first client's player gets into a car. Returns the copies of both.
func board_online(title := str(id(1)), build_player := make.bind(THIRD_PERSON, BEHIND)) -> Array:
	await serve()
	everywhere("Ground", Level.ground.bind(1000))
	var cars := everywhere("Car", make.bind(CAR))
	var drivers := everywhere(title, build_player)
	await settle()
	await hold(key, KEY_E)
	await settle()
	return [cars, drivers]


## Swaps the car for another vehicle, with a default seat and the player in it.
func board_vehicle(kind: String, eyes: Vector3):
	await build()
	car.free()
	pawn.teleport(FAR_AWAY)
	var scene := place(level, "Vehicle", load(VEHICLES % kind).instantiate)
	car = scene if scene is NsVehicle else scene.get_node("Truck")
	seat = place(car, "DriverSeat", make.bind(SEAT, eyes))
	pawn.attach_to(seat.drive.seat)
	await ticks(3)


## Puts a solid box between two corners into the level.
func wall(from: Vector3, to: Vector3) -> StaticBody3D:
	var body := Level.box((to - from).abs(), (from + to) / 2.0)
	level.add_child(body)
	return body


## Walls and a roof round the car, with no room to stand in. Returns the wall behind it.
func wall_in(roof_height := 2.2) -> StaticBody3D:
	wall(Vector3(-2, 0, -3), Vector3(-1.2, 3, 3))
	wall(Vector3(1.2, 0, -3), Vector3(2, 3, 3))
	wall(Vector3(-2, 0, -3), Vector3(2, 3, -2.2))
	wall(Vector3(-2, roof_height, -3), Vector3(2, roof_height + 0.1, 3))
	return wall(Vector3(-2, 0, 2.2), Vector3(2, 3, 2.3))


func check_driving(message := ""):
	check_eq(pawn.get_seat(), seat.get_node("Feet"), message)
	check_eq([seat.driver, seat.drive.get_users()], [pawn, [pawn]], message)
	check_eq(pawn.interaction.get_seats(), [seat.drive], message)
	check(car.is_controlled_here() and seat.is_reading_input(), message)
	check(seat.is_ancestor_of(camera_of(pawn)) and not pawn.visual.visible, message)


func check_on_foot(message := ""):
	check_eq(pawn.get_seat(), null, message)
	check_eq(pawn.interaction.get_seats(), [], message)
	check(pawn.visual.visible, message)
	check_eq(camera_of(pawn), pawn.camera, message)


func check_empty(message := ""):
	if is_instance_valid(seat):
		check_eq(seat.driver, null, message)
		check(not is_instance_valid(seat.drive) or seat.drive.get_users().is_empty(), message)
	if is_instance_valid(car):
		check_eq([car.controller_peer, car.throttle], [NsVehicle.CONTROLLER_NONE, 0.0], message)


## Checks that the player stands on the ground, clear of everything.
func check_standing(message := ""):
	check_on_foot(message)
	check(pawn.is_on_floor() and pawn.can_fit_at(pawn.global_position), message)
	check_near(pawn.global_position.y, 0.0, 0.01, message)
