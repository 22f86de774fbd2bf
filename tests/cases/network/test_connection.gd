extends "interaction_rig.gd"
## What the server allows a connection, and what a client hears when its own ends.

const Garage := preload("../vehicle/garage.gd")
## The numbers of two messages on the wire.
const ASK := 1
const LEAVE := 2
## How many times over a client may ask for the whole level in one tick.
const MAX_RELOADS := 4
const FNV_BASIS := -0x340d631b7bdddcdb
const FNV_PRIME := 0x100000001b3

## The slot under which the first client has the level's one node.
var _slot := 1


func _lift() -> Node3D:
	var lift := Node3D.new()
	lift.add_child(NsNetworkBody.new())
	return lift


func _car() -> NsVehicle:
	var car := Garage.car()
	car.position = Vector3(8, 1, 0)
	car.controller_peer = id(1)
	return car


## The key by which a client asks for a node: the 64-bit FNV-1a hash of its path.
func _key(path: String) -> int:
	var key := FNV_BASIS
	for byte in path.to_utf8_buffer():
		key = (key ^ byte) * FNV_PRIME
	return key


## Numbers as messages hold them: seven bits to a byte, lowest first.
func _encode(numbers: Array) -> PackedByteArray:
	var bytes := PackedByteArray()
	for number in numbers:
		var rest: int = number
		while rest < 0 or rest > 0x7f:
			bytes.append((rest & 0x7f) | 0x80)
			rest = (rest >> 7) & ((1 << 57) - 1)
		bytes.append(rest)
	return bytes


## Has the first client drop the lift and ask for it again `count` times, all in one packet.
func _reload(count: int):
	var numbers := []
	for repeat in count:
		numbers.append_array([LEAVE, _slot, ASK, _slot + 1, _key("Lift")])
		_slot += 1
	roots[1].get_node("NsNetwork").rpc_id(1, &"_messages", _encode(numbers))
	await settle()


func test_a_client_can_ask_for_the_level_only_a_few_times_in_a_tick():
	await serve()
	var lifts := everywhere("Lift", _lift)
	var complaints := record(network(0).packet_refused)
	await settle()
	await _reload(MAX_RELOADS)
	check_eq(network(0).get_refusal_count(), 0)
	await _reload(50)
	check_eq(network(0).get_refusal_count(), 50 - MAX_RELOADS)
	check_eq(complaints, [[id(1), "it asks for too many nodes"]])
	await _reload(MAX_RELOADS)
	check_eq(network(0).get_refusal_count(), 50 - MAX_RELOADS, "a later tick starts afresh")
	lifts[0].position.y = 1.0
	await settle()
	check_near(lifts[2].position.y, 1.0, 0.001, "the other client plays on")


func test_controller_changed_comes_when_losing_the_server_moves_control():
	await serve()
	everywhere("Ground", Level.ground)
	var nodes := [everywhere("Car", _car)[1]]
	for index in 3:
		var build := player.bind(index, Vector3(0, 0, 2.0 + index))
		nodes.append(everywhere("Player%d" % index, build)[1])
		nodes.append(hands_of(index)[1])
	await settle()
	# The client's car, and then a character and a component each of the host, itself and another.
	check_eq(answers(nodes, &"is_controlled_here"), [true, false, false, true, true, false, false])
	var changes := records(nodes, &"controller_changed")
	wires[0].close()
	await exchange()
	check_eq(answers(nodes, &"is_controlled_here"), [false, true, true, false, false, false, false])
	check_eq(counts(changes), [1, 1, 1, 1, 1, 0, 0])
