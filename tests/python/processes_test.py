"""Programs of their own, which have NumPy alone."""


def test_a_script_with_the_kernel_cache(python, tmp_path):
    printed = python(
        """
        import sys, braze, numpy

        if __name__ == "__main__":
            offset = 2

            @braze.script
            def f(x):
                return (x + offset).relu()

            print(f(numpy.array([-3.0, 1.0])), "torch" in sys.modules)
        """,
        BRAZE_CACHE_DIR=str(tmp_path / "cache"),
    )
    assert printed == "[0. 3.] False\n"
    assert any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_fork_while_other_threads_call_and_compile(python):
    printed = python("""
        import os, threading, warnings, braze, numpy

        warnings.simplefilter("ignore")
        text = "n = 0\\ndef f(x):\\n  global n\\n  n += 1\\n  return (x * 2).sum()"
        f = braze.script(text, threads=2)
        x, done = numpy.ones(1 << 20), threading.Event()

        def work():
            while not done.is_set():
                f(x)

        thread = threading.Thread(target=work)
        thread.start()
        for dtype in ("f8", "f8", "f4", "f8"):
            if (child := os.fork()) == 0:
                is_right = f(x.astype(dtype)) == 2 << 20
                del f
                os._exit(0 if is_right else 1)
            print(os.waitpid(child, 0)[1])
        done.set()
    """)
    assert printed == "0\n" * 4


def test_ctrl_c_and_a_daemon_at_exit(python):
    printed = python("""
        import os, signal, threading, time, braze, numpy

        signal.signal(signal.SIGINT, signal.default_int_handler)
        spin = braze.script("def f(x, n):\\n  while x[0] != n: x[0] += 1\\n  return n")
        count = numpy.zeros(1, "i8")

        def interrupt():
            while count[0] == 0:
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                spin(numpy.zeros(1, "i8"), 1000)

        threading.Thread(target=interrupt, daemon=True).start()
        try:
            spin(count, -1)
        except KeyboardInterrupt:
            print("stopped", spin(numpy.zeros(1, "i8"), 3))
    """)
    assert printed == "stopped 3\n"
