"""A real RTSP server on loopback, for the system's Python. Prints its port, then serves.

/open has no password; /locked wants user:secret, or admin and a password full of signs.
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

PIPELINE = (
    "( videotestsrc is-live=true pattern=red ! video/x-raw,width=160,height=96,framerate=15/1"
    " ! vp8enc deadline=1 keyframe-max-dist=5 ! rtpvp8pay name=pay0 pt=96"
    " audiotestsrc is-live=true ! audio/x-raw,rate=8000 ! alawenc ! rtppcmapay name=pay1 )"
)

Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[1])
auth = GstRtspServer.RTSPAuth()
for role in ("anybody", "user"):
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", role)
    if role == "anybody":
        auth.set_default_token(token)
    else:
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic("user", "secret"), token)
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", "12/a#b?c@d+e f%"), token)
server.set_auth(auth)
for path, roles in (("/open", ["anybody"]), ("/locked", ["user"])):
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(PIPELINE)
    permissions = GstRtspServer.RTSPPermissions()
    permissions.add_permission_for_role("anybody", "media.factory.access", True)
    for role in roles:
        permissions.add_permission_for_role(role, "media.factory.access", True)
        permissions.add_permission_for_role(role, "media.factory.construct", True)
    factory.set_permissions(permissions)
    server.get_mount_points().add_factory(path, factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
