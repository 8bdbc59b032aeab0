// The slider and its Play button.
"use strict";

const PLAYBACK_S = 10;

/** `rested(t)` is told whenever the reader leaves the clock at a time. */
function makeClock(rested = () => {}) {
  const slider = byId("time");
  let [drawings, playing] = [[], null];

  function seek(t) {
    slider.value = t;
    byId("now").textContent = `${slider.valueAsNumber.toFixed(1)} s`;
    slider.setAttribute("aria-valuetext", byId("now").textContent);
    for (const drawing of drawings) drawing.seek(slider.valueAsNumber);
  }

  function pause() {
    cancelAnimationFrame(playing);
    playing = null;
    byId("play").textContent = "Play";
  }

  function stop() {
    pause();
    rested(slider.valueAsNumber);
  }

  function play() {
    const [horizon, now] = [Number(slider.max), slider.valueAsNumber];
    const [from, began] = [now > 0.999 * horizon ? 0 : now, performance.now()];
    const step = () => {
      const t = Math.min(horizon, from + ((performance.now() - began) / 1000) * (horizon / PLAYBACK_S));
      seek(t);
      if (t < horizon) playing = requestAnimationFrame(step);
      else stop();
    };
    byId("play").textContent = "Pause";
    step();
  }

  byId("play").addEventListener("click", () => (playing ? stop() : play()));
  slider.addEventListener("change", stop);
  slider.addEventListener("input", () => {
    pause();
    seek(slider.valueAsNumber);
  });
  return {
    show(shown, horizon, t) {
      [drawings, slider.max] = [shown, horizon];
      pause();
      seek(t);
    },
  };
}
