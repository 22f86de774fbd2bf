@icon("../icons/split_screen.svg")
class_name NsSplitScreen
extends GridContainer
## Divides the window among the players at one machine.
##
## [code]split_screen.tscn[/code] has two players, on the keyboard and on the first pad. The class
## alone starts with none.
## [codeblock]
## extends Node3D
##
## const PLAYER := preload("res://addons/ns_gameplay/prefabs/third_person_player.tscn")
##
## @onready var screen: NsSplitScreen = $NsSplitScreen
##
## func add_player_on_pad(pad: int) -> void:
##     var player: NsPlayer = PLAYER.instantiate()
##     player.device = pad
##     screen.add_player(player)
## [/codeblock]

# The viewport that this node has stopped from drawing the world, which the panes would hide.
var _covered: Viewport


func _ready() -> void:
	set_anchors_and_offsets_preset(PRESET_FULL_RECT)
	mouse_filter = MOUSE_FILTER_IGNORE
	child_order_changed.connect(_arrange)
	visibility_changed.connect(_arrange)
	tree_entered.connect(_arrange)
	tree_exiting.connect(_uncover)
	_arrange()


## Adds a pane to the screen, and puts [param player] into it. The pane is freed with the player.
func add_player(player: Node3D) -> void:
	var pane := SubViewportContainer.new()
	pane.name = "Pane%d" % (get_child_count() + 1)
	pane.stretch = true
	pane.size_flags_horizontal = SIZE_EXPAND_FILL
	pane.size_flags_vertical = SIZE_EXPAND_FILL
	var viewport := SubViewport.new()
	viewport.name = &"Viewport"
	viewport.audio_listener_enable_3d = true
	pane.add_child(viewport)
	viewport.add_child(player, true)
	add_child(pane, true)
	player.tree_exited.connect(_free_if_empty.bind(pane), CONNECT_DEFERRED)


func _free_if_empty(pane: Variant) -> void:
	if is_instance_valid(pane) and (pane as Node).get_child(0).get_child_count() == 0:
		(pane as Node).queue_free()


func _arrange() -> void:
	columns = maxi(ceili(sqrt(get_child_count())), 1)
	_uncover()
	if is_inside_tree() and is_visible_in_tree() and get_child_count() > 0:
		_covered = get_viewport()
		_covered.disable_3d = true


func _uncover() -> void:
	if is_instance_valid(_covered):
		_covered.disable_3d = false
	_covered = null
