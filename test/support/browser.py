"""Drives Chromium over its debugging pipe, so that a test can click, print and keep looking."""

import base64
import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

PROGRAM = shutil.which('chromium') or shutil.which('google-chrome')
SHOWN = '.layer:not([hidden])'
PHONE, DESK = (390, 800), (1280, 800)


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._number = process, b'', 0
        self.errors, self.requests, self._session = [], [], {}
        target = self.send('Target.createTarget', url='about:blank')['targetId']
        self._session = self.send('Target.attachToTarget', targetId=target, flatten=True)
        self.send('Runtime.enable')
        self.send('Network.enable')

    def send(self, method, **parameters):
        self._number += 1
        self._process.stdin.write(json.dumps({'id': self._number, 'method': method,
                                              'params': parameters, **self._session}).encode()
                                  + b'\0')
        self._process.stdin.flush()
        while (message := self._receive()).get('id') != self._number:
            if message.get('method') == 'Runtime.exceptionThrown':
                self.errors.append(message['params'])
            elif message.get('method') == 'Network.requestWillBeSent':
                self.requests.append(message['params']['request']['url'])
        return message['result']

    def _receive(self):
        while b'\0' not in self._unread:
            self._unread += (more := self._process.stdout.read1())
            assert more, 'the browser has ended'
        message, self._unread = self._unread.split(b'\0', 1)
        return json.loads(message)

    def __call__(self, expression):
        """The value of some JavaScript on the page, which must not have failed meanwhile."""
        answer = self.send('Runtime.evaluate', expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert not self.errors and 'exceptionDetails' not in answer, self.errors or answer
        return answer['result'].get('value')

    def open(self, address, screen=PHONE):
        self.send('Emulation.setDeviceMetricsOverride', width=screen[0], height=screen[1],
                  deviceScaleFactor=1, mobile=False)
        self('window.old = true')
        self.errors, self.requests = [], []
        self.send('Page.navigate', url=address)
        deadline = time.monotonic() + 60
        while not self('!window.old && document.readyState === "complete"'):
            assert time.monotonic() < deadline, 'the page does not load'
        return self

    def text(self, selector):
        return self(f'document.querySelector({selector!r})?.innerText ?? ""')

    def count(self, selector):
        return self(f'document.querySelectorAll({selector!r}).length')

    def layers(self):
        return self('every(".layers button").map((button) => button.value)')

    def choose(self, layer):
        self(f'one(".layers [value={layer}]").click()')
        return self

    def _pixel(self, x, y):
        return self(f"""{{
            const floor = shown().querySelector('.floor');
            floor.scrollIntoView({{block: 'end'}});
            const box = floor.firstElementChild.getBoundingClientRect();
            const [across, down] = shares({x}, {y});
            ({{x: box.left + across * box.width, y: box.top + down * box.height}})}}""")

    def point(self, x, y):
        """At a place on the map; gives what the page then says of it."""
        self.send('Input.dispatchMouseEvent', type='mouseMoved', **self._pixel(x, y))
        return self.text('.readout')

    def click(self, x, y):
        for kind in ('mousePressed', 'mouseReleased'):
            self.send('Input.dispatchMouseEvent', type=kind, button='left', clickCount=1,
                      **self._pixel(x, y))
        return self.text('.readout')

    def press(self, key, on=f'{SHOWN} .floor'):
        self(f'one({on!r}).focus()')
        for kind in ('keyDown', 'keyUp'):
            self.send('Input.dispatchKeyEvent', type=kind, key=key)
        return self.text('.readout')

    def seek(self, seconds):
        self(f'one(".time").value = {seconds}; one(".time").dispatchEvent(new Event("input"))')

    def places(self, selector):
        """The x and y of each such mark on the layer that is shown."""
        return self(f"""every({f'{SHOWN} {selector}'!r}).map((mark) => ['x', 'y'].map(
            (axis, index) => run.corner[index] + (index ? -1 : 1) * run.size[index]
              * parseFloat(mark.getAttribute(axis) ?? mark.getAttribute('c' + axis)) / 100))""")

    def boxes(self, selector):
        """The left, top, right and bottom of each such thing, in pixels."""
        return self(f"""every({selector!r}).map((each) => each.getBoundingClientRect()).map(
            (box) => [box.left, box.top, box.right, box.bottom])""")

    def colour(self, x, y):
        return self(f"""(async () => {{
            const image = new Image();
            image.src = shown().querySelector('image').getAttribute('href');
            await image.decode();
            const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
            canvas.drawImage(image, 0, 0);
            const [across, down] = shares({x}, {y});
            return [...canvas.getImageData(across * image.width, down * image.height, 1, 1).data
                    ].slice(0, 3)}})()""")

    def printed(self):
        """As a PDF, on A4."""
        return base64.b64decode(self.send('Page.printToPDF', paperWidth=8.27,
                                          paperHeight=11.69)['data'])

    def sheets(self):
        """The words on each sheet of paper."""
        if not shutil.which('pdftotext'):
            pytest.skip('pdftotext is not installed')
        text = subprocess.run(['pdftotext', '-layout', '-', '-'], input=self.printed(), check=True,
                              capture_output=True).stdout.decode()
        return [' '.join(sheet.split()) for sheet in text.split('\f')[:-1]]


@contextmanager
def browser(profile):
    if not PROGRAM:
        pytest.skip('Chromium is not installed')
    # Chromium reads its commands from descriptor 3, and answers on 4.
    with subprocess.Popen(
            ['sh', '-c', 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', 'sh', PROGRAM, '--headless',
             '--remote-debugging-pipe', '--disable-gpu', '--disable-quic', '--no-first-run',
             '--disable-sync', '--disable-background-networking', '--disable-component-update',
             '--no-proxy-server', f'--user-data-dir={profile}',
             *['--no-sandbox'] * (os.geteuid() == 0)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield Browser(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
