extends SceneTree
## Rewrites `docs/api.txt`. `cargo xtask api` runs this script.

const Listing := preload("../support/api_listing.gd")


func _initialize() -> void:
	FileAccess.open(Listing.path(), FileAccess.WRITE).store_string(Listing.text())
	quit()
