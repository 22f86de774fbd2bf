extends RefCounted
## Passes datagrams between a client and a server on 127.0.0.1, late but in order and with no loss.
## Unlike NsLinkSimulator it is below ENet, which therefore measures the delay.

const ADDRESS := "127.0.0.1"

## The delay in each direction, in real milliseconds.
var delay := 0

var _front := PacketPeerUDP.new()
var _back := PacketPeerUDP.new()
var _queue := []


func _init(server_port: int):
	_front.bind(0, ADDRESS)
	_back.bind(0, ADDRESS)
	_back.set_dest_address(ADDRESS, server_port)


## The port that the client dials.
func get_port() -> int:
	return _front.get_local_port()


func poll():
	var now := Time.get_ticks_msec()
	while _front.get_available_packet_count() > 0:
		_queue.append({due = now + delay, exit = _back, bytes = _front.get_packet()})
		_front.set_dest_address(ADDRESS, _front.get_packet_port())
	while _back.get_available_packet_count() > 0:
		_queue.append({due = now + delay, exit = _front, bytes = _back.get_packet()})
	while _queue and _queue[0].due <= now:
		var datagram: Dictionary = _queue.pop_front()
		datagram.exit.put_packet(datagram.bytes)
