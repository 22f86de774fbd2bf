extends "online_stage.gd"
## A stage for an example that makes its own ENet peers. It binds them to the loopback address.

const Peers := preload("../../runner/peers.gd")
const NEW_PEER := "\tvar peer := ENetMultiplayerPeer.new()\n"
const CREATE_CLIENT := "create_client(address, port)"


func place(_script: GDScript) -> Object:
	var bind := '\tpeer.set_bind_ip("%s")\n' % Peers.ADDRESS
	# A client uses its bind address only when it is also given a port of its own.
	var bound_client := "create_client(address, port, 0, 0, 0, %d)" % Peers.free_port()
	var bound := source.replace(NEW_PEER, NEW_PEER + bind).replace(CREATE_CLIENT, bound_client)
	var is_bound := (
		source.count("MultiplayerPeer.new()") == source.count(NEW_PEER)
		and source.count("create_client") == source.count(CREATE_CLIENT)
	)
	if not test.check(is_bound, "the example makes a peer that this stage cannot bind"):
		bound = "extends Node"
	return super(test.script_from(bound))


func connect_peers():
	pass


func is_called_by_test(_subject: Object, _method: String) -> bool:
	return false


## Waits until `condition` holds. ENet keeps real time, while the test's ticks run at full speed.
func wait_until(condition: Callable) -> bool:
	var deadline := Time.get_ticks_msec() + Peers.CONNECT_LIMIT_MSEC
	while not condition.call() and Time.get_ticks_msec() < deadline:
		OS.delay_msec(1)
		await test.ticks(1)
	return condition.call()
