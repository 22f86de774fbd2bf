extends RefCounted
## Passes datagrams between a client and a server on 127.0.0.1, late but in order and with no loss.
## Unlike NsLinkSimulator it is below ENet, which therefore measures the delay.

const ADDRESS := "127.0.0.1"

## The delay in each direction, in real milliseconds.
var delay := 0

var _client_side := PacketPeerUDP.new()
var _server_side := PacketPeerUDP.new()
var _queue := []


func _init(server_port: int):
	_client_side.bind(0, ADDRESS)
	_server_side.bind(0, ADDRESS)
	_server_side.set_dest_address(ADDRESS, server_port)


## The port that the client connects to.
func get_port() -> int:
	return _client_side.get_local_port()


func poll():
	var now := Time.get_ticks_msec()
	while _client_side.get_available_packet_count() > 0:
		_queue.append({due = now + delay, socket = _server_side, bytes = _client_side.get_packet()})
		_client_side.set_dest_address(ADDRESS, _client_side.get_packet_port())
	while _server_side.get_available_packet_count() > 0:
		_queue.append({due = now + delay, socket = _client_side, bytes = _server_side.get_packet()})
	while _queue and _queue[0].due <= now:
		var datagram: Dictionary = _queue.pop_front()
		datagram.socket.put_packet(datagram.bytes)
