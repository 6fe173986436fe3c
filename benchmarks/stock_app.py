"""The peer of benchmarks.latency: a stock `st.slider` that redraws a `px.timeline` of `?bars=N`."""

import numpy as np
import pandas as pd
import plotly.express as px
import streamlit as st

ROWS = 32
KINDS = np.array(["work", "link", "memory", "sync", "waiting"])

st.set_page_config(layout="wide")
cut = st.slider("Cut", 1, 20, 10)
bars = np.arange(int(st.query_params["bars"]))
# The bars cost nothing to make, so the peer pays for drawing alone.
start = pd.to_datetime(bars // ROWS * 100, unit="ms")
frame = pd.DataFrame(
    {
        "start": start,
        "end": start + pd.Timedelta(milliseconds=70 + cut),
        "core": (bars % ROWS).astype(str),
        "kind": KINDS[bars % len(KINDS)],
    }
)
st.plotly_chart(px.timeline(frame, "start", "end", "core", color="kind", title=f"Cut {cut}"))
