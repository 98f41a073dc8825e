"""An LSL outlet: `lsl_sender.py NAME [text]`. Each line of stdin is `AGE_S VALUE`, to be pushed."""

import sys

import pylsl

name, text = sys.argv[1], sys.argv[2:] == ["text"]
info = pylsl.StreamInfo(
    name, "Markers" if text else "EEG", 2, 0, "string" if text else "float32", name
)
if not text:
    info.set_channel_labels(["Fz", "Cz"])
    info.set_channel_units("microvolts")
outlet = pylsl.StreamOutlet(info)
print(flush=True)
for line in sys.stdin:
    age_s, value = line.split()
    outlet.wait_for_consumers(60)
    outlet.push_sample([value if text else float(value)] * 2, pylsl.local_clock() - float(age_s))
